/* What the gate and the programs that probe or confine share. */
#pragma once

#include "core/proto/names.h"
#include "core/proto/workspace.h"

/* Lent for as long as the sandbox is open. Each list may be NULL. */
struct sandbox_setup {
    struct loop *loop;
    const struct layout *layout;
    const char *helpers;               /* the folder of holdfast-sandbox */
    const char *scratch;               /* this run's private folder; removed when the run ends */
    const char *caches;                /* this workspace's lasting cache folders go below here */
    const struct strings *own_folders; /* Holdfast's config, state and runtime folders: in no mount */
    const struct strings *secrets;     /* Holdfast's further files outside the workspace that are not to be shown */
    const struct strings *readable;    /* further host paths that the user made readable */
    const struct strings *variables;   /* further variables that the user passes, by name */
    bool direct;                       /* the user chose direct mode, so no overlay is tried */
    bool reduced;                      /* the user chose the reduced tier */
};

/* One live probe: an attempt that a guard should refuse, and the same attempt without the guard. */
struct probe_result {
    const char *boundary; /* the id of the boundary that it speaks for */
    const char *name;
    const char *attempt; /* what was tried, in words */
    bool refused;
    bool control_passed;
    char detail[256]; /* what was observed */
};

/* `failure` is NULL unless the sandbox could not be started at all. */
typedef void probes_done(void *context, const struct probe_result *results, size_t count, const struct error *failure);

enum role { ROLE_AGENT, ROLE_UI, ROLE_READER };

/* Confines the calling process for good: it can no longer open, connect, execute, fork or signal another. */
typedef bool confine_function(enum role role, struct error *err);
