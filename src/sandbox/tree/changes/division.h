/* Divides a step between the real tree and the draft. The mode decides which of its changes land at once, and the rest
 * are folded into the draft when the gate has allowed the step. */
#pragma once

#include "sandbox/tree/changes/proposal.h"

/* Before a command's changes are harvested: whether its output stays in the draft, and so need not be read. */
bool division_keeps_output(struct proposal *proposal);
/* Moves what stays in the draft from the proposal's `changes` to its `drafted`. A command's clashes with other programs
 * are settled for the rest. */
MUST_USE bool division_make(struct proposal *proposal, struct error *err);
/* Whether the gate is bound to refuse what stays in the draft. */
bool division_has_forbidden(const struct proposal *proposal);
/* Reports what stays in the draft to the gate, and returns how many changes that was. Sets the proposal's
 * `drafted_summary` and `drafted_words`. */
size_t division_report(struct proposal *proposal);
/* Under the draft's lock: ERROR_STALE if another step has changed one of the same paths since this one began. */
MUST_USE bool division_check(const struct proposal *proposal, struct error *err);
/* Folds what stays in the draft, if there is any. */
MUST_USE bool division_fold(struct proposal *proposal, struct error *err);
/* Leaves nothing to land of a step that was to, and cannot now. All of it is folded. */
MUST_USE bool division_keep_back(struct proposal *proposal, struct error *err);
