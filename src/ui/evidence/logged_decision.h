/* Reads a `decision` record of the audit log: its effects, and the ruling on each. */
#pragma once

#include "core/base/json.h"

/* Both are lent by the record. `ruling` is the object whose `verdict`, `rule` and `layer` hold for `effect`. */
struct ruled_effect {
    const cJSON *effect; /* NULL past the last */
    const cJSON *ruling;
};

/* An effect without a verdict has the ruling of the effect before it. In a log of revision 1 no effect has a verdict,
 * and `ruling` is the decision itself. */
struct ruled_effect logged_decision_first_effect(const cJSON *decision);
struct ruled_effect logged_decision_next_effect(struct ruled_effect previous);
/* A key that is the same for an effect of that kind and for the record of it happening. */
void logged_decision_write_key(struct buf *out, const char *kind, const cJSON *item);
/* The kind of effect that a `file_change` or `egress` record tells of. */
/* A change to the draft is of another kind than one to the workspace, so that neither allows the other. */
const char *logged_decision_kind_of_effect(struct ruled_effect each);
const char *logged_decision_kind_of_change(const cJSON *change);
const char *logged_decision_kind_of_egress(const cJSON *egress);
