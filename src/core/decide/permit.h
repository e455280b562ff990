/* Proof that an action was judged, approved if it had to be, and recorded. Only action.c can make one, and a backend
 * acts on nothing else. It lasts from the action's `perform` until the action finishes. */
#pragma once

#include "core/proto/effect.h"

struct permit;

/* Each aborts on NULL, which is what an action holds until it is allowed. */
int64_t permit_action_number(const struct permit *permit);
/* The first effect that it allows, which must be of this kind. Build the order from this, and from no other copy. */
NEVER_NULL const struct effect *permit_effect(const struct permit *permit, enum effect_kind kind);
