/* Which tier of sandbox a run uses, and whether the policy accepts it. A weaker one is never a fallback. */
#pragma once

#include "core/gate/state.h"

/* Before the sandbox is opened: puts the reduced one among the gate's parts if the user's config names it. */
void tier_choose(struct gate *gate);
/* No command runs unless this passes. */
MUST_USE bool tier_check(const struct gate *gate, struct error *err);
