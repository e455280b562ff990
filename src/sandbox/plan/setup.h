/* What every sandbox of a run is built from. */
#pragma once

#include "core/proto/workspace.h"
#include "sandbox/plan/launch.h"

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
    const struct strings *variables;   /* further variables that the user passes, as NAME=value */
    const char *obstacle;              /* unless NULL, why no overlay can work, so that none is tried */
    bool direct;                       /* the user chose direct mode, so no overlay is tried */
    bool reduced;                      /* the user chose the reduced tier */
};
