/* Which tier of sandbox a run uses, and whether the policy accepts it. The reduced one is never a fallback. */
#pragma once

#include "core/gate/state.h"

/* Before the sandbox is opened: puts the reduced one among the gate's parts if the user's config names it. */
void tier_choose(struct run *run);
/* What the probes found; with no sandbox open, the most that the platform and the config leave possible.
 * Below TIER_TRANSACTIONS `*why`, unless NULL, gets the reason. */
enum sandbox_tier tier_of(const struct run *run, const char **why);
/* No command runs unless this passes. */
MUST_USE bool tier_check(const struct run *run, struct error *err);
