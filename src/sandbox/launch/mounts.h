/* The allow-list root: which parts of the host a sandbox shows. It is worked out when the launcher
 * first needs it, and from no place that a command can write. */
#pragma once

#include "sandbox/plan/plan.h"
#include "sandbox/plan/setup.h"

struct mounts {
    struct plan fixed;  /* only its steps: temporary folders, system folders, toolchains, readable paths */
    char *home;         /* the fresh home: at the real one's path, unless that is shown */
    struct strings own; /* the real paths of Holdfast's own folders */
};

void mounts_free(struct mounts *mounts);
MUST_USE bool mounts_survey(struct mounts *mounts, const struct sandbox_setup *setup, const char *helper,
                            struct error *err);
/* Whether the host's `path`, whose folders hold no link, is the same inside. */
bool mounts_shows(const struct plan *plan, const char *path);
/* Adds the root's steps to an empty plan. With a NULL `launch` it shows neither the workspace nor its caches. */
MUST_USE bool mounts_plan(struct plan *plan, const struct mounts *mounts, const struct sandbox_setup *setup,
                          const struct launch *launch, struct error *err);
