/* Asking the person. A request is built from the gate's own copy of the action, bound to its hash, and answered once.
 * Any number can wait at a time. */
#pragma once

#include "core/gate/action.h"
#include "core/os/local.h"

struct approver {
    const char *client;
    const struct identity *identity; /* of a client from outside the run; else NULL */
};

/* With nobody to answer, asking is refusing. `decisive` and `why` are the effect and the rule that made it ask. */
void approvals_ask(struct action *action, const struct effect *decisive, const struct ruling *why);
void approvals_cancel(struct action *action);
/* Acts on a client's `answer` op. One for a request that no longer waits, or with another hash, does nothing. */
void approvals_answer(struct gate *gate, const struct approver *client, const cJSON *op);
/* Notes a refusal for want of an approver or a sandbox, with which a headless run ends. */
void approvals_note_want(struct gate *gate, const struct error *want);
