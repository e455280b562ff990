/* Makes launch plans, for any backend. It remembers what is the same for a whole run, and the workspace's listing. */
#pragma once

#include "sandbox/launch/git_settings.h"
#include "sandbox/launch/scenery.h"
#include "sandbox/launch/snapshot.h"

/* Set the first four, which are lent, and zero the rest. */
struct planner {
    const struct sandbox_setup *setup;
    const char *helper;
    const char *confiner;
    bool reduced;
    bool ready;
    struct scenery scenery;
    struct git_settings git;
    struct listing listing;
};

void planner_free(struct planner *planner);
/* The root and environment of a command, without the workspace or the user's variables. The caller adds arguments. */
MUST_USE bool planner_bare(struct planner *planner, struct plan *plan, struct error *err);
/* Under ACCESS_DIRECT it fills `before`, for planner_changes. */
MUST_USE bool planner_command(struct planner *planner, struct plan *plan, struct snapshot *before,
                              const struct launch *launch, struct error *err);
MUST_USE bool planner_changes(struct planner *planner, struct changes *changes, const struct snapshot *before,
                              struct error *err);
