/* Makes launch plans, for any backend. It remembers what is the same for a whole run, and the workspace's listing. */
#pragma once

#include "sandbox/launch/git_settings.h"
#include "sandbox/launch/scenery.h"
#include "sandbox/tree/masks/snapshot.h"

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
    struct snapshot *owed; /* to be taken before the listing next changes, which is seldom while a command runs */
};

void planner_free(struct planner *planner);
/* The only way to refresh its listing. */
MUST_USE bool planner_refresh(struct planner *planner, enum refresh depth, struct error *err);
/* The root and environment of a command, without the workspace or the user's variables. The caller adds arguments. */
MUST_USE bool planner_bare(struct planner *planner, struct plan *plan, struct error *err);
/* `before` is for planner_changes or planner_listed. It must stay where it is until planner_release. */
MUST_USE bool planner_command(struct planner *planner, struct plan *plan, struct snapshot *before,
                              const struct launch *launch, struct error *err);
MUST_USE bool planner_changes(struct planner *planner, struct changes *changes, const struct snapshot *before,
                              struct error *err);
MUST_USE bool planner_masked(struct planner *planner, struct strings *paths, struct error *err);
/* Each root as it was listed for a command under ACCESS_OVERLAY. Lent until the planner is next used. */
const struct entry *planner_listed(const struct planner *planner, const struct snapshot *before);
void planner_release(struct planner *planner, struct snapshot *before);
