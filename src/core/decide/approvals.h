/* Builds the events with which the person is asked to approve an action, and with which the answer is recorded. A
 * request is made from the gate's own copy of the action, carries the action's hash, and can be answered once. Any
 * number can wait at a time. Nothing here decides anything; action.c does. */
#pragma once

#include "core/decide/decision.h"

/* Records the `approval_request` of an action whose `request` is set. */
MUST_USE bool approvals_record_request(struct events *events, struct action *action, const struct decision *decision,
                                       const struct approvers *approvers, struct error *err);
/* A new `approval` event. The request cannot be answered again. A NULL `approver` means that the gate itself
 * answered. */
NEVER_NULL cJSON *approvals_answer_event(struct action *action, const char *answer, const struct approver *approver);
/* Fills `err` with what needed approval when nobody could give it, and with what would allow it. */
void approvals_explain_unattended(struct error *err, const struct action *action, const struct effect *decisive,
                                  const struct ruling *why, const struct grants *grants,
                                  const struct approvers *approvers);
