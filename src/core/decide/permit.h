/* A permit proves that an action was judged, approved if it had to be, and recorded. Only action.c can make one, and
 * the functions that perform effects require one. It is valid from the action's `perform` until the action finishes. */
#pragma once

#include "core/proto/effect.h"

struct permit;

/* These abort on a NULL permit, which is what an action holds until it is allowed. */
int64_t permit_action_number(const struct permit *permit);
/* The first effect that the permit allows, which must be of this kind. Build the worker's order from this, so that what
 * is done is what was judged. */
NEVER_NULL const struct effect *permit_effect(const struct permit *permit, enum effect_kind kind);
