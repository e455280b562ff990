/* The allow-list root: which parts of the host a sandbox shows. Worked out once for a run, so that nothing which a
 * command does afterwards can widen it. */
#pragma once

#include "core/proto/sandbox.h"
#include "sandbox/plan/plan.h"

struct scenery {
    struct plan fixed;  /* only its steps: temporary folders, system folders, toolchains, readable paths */
    char *home;         /* the fresh home: at the real one's path, unless that is shown */
    struct strings own; /* the real paths of Holdfast's own folders */
};

void scenery_free(struct scenery *scenery);
MUST_USE bool scenery_survey(struct scenery *scenery, const struct sandbox_setup *setup, const char *helper,
                             struct error *err);
bool scenery_is_own(const struct scenery *scenery, const char *path);
/* Whether the host's `path`, whose folders hold no link, is the same inside. */
bool scenery_shows(const struct plan *plan, const char *path);
/* Adds the root's steps to an empty plan. With a NULL `launch` it shows neither the workspace nor its caches. */
MUST_USE bool scenery_plan(struct plan *plan, const struct scenery *scenery, const struct sandbox_setup *setup,
                           const struct launch *launch, struct error *err);
