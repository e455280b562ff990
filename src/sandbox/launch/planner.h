/* Makes launch plans, for any backend. It remembers what is the same for every launch. */
#pragma once

#include "sandbox/launch/mounts.h"
#include "sandbox/plan/git_settings.h"

/* Set the first three, which are lent, and zero the rest. */
struct planner {
    const struct sandbox_setup *setup;
    const char *helper;
    const char *confiner;
    bool ready;
    struct mounts mounts;
    struct git_settings git;
};

void planner_free(struct planner *planner);
/* The root and environment of a command, without the workspace or the user's variables. The caller adds arguments. */
MUST_USE bool planner_bare(struct planner *planner, struct plan *plan, struct error *err);
/* `masks` comes from the tree worker, and can only take rights away from what `launch` gives. */
MUST_USE bool planner_command(struct planner *planner, struct plan *plan, const struct launch *launch,
                              struct view masks, struct error *err);
