/* Reduces an event to what the audit log keeps of it: the fields that proto/event.h lists for it, and nothing else. */
#pragma once

#include "core/proto/event.h"

/* Adds those fields to `record`. A private one becomes {"bytes", "digest"}, the SHA-256 of `salt` and then the value.
 * With `full`, one marked `+` also has "text". */
void projection_add(cJSON *record, const cJSON *event, const struct event_descriptor *descriptor, struct view salt,
                    bool full);
/* The same for one element of a decision's `effects`. */
void projection_add_effect(cJSON *kept, const cJSON *effect, struct view salt, bool full);
