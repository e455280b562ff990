/* Tells what the gate decided and did, in true tenses. What a later receipt will say anyway is left out. */
#pragma once

#include "ui/view/shown_draft.h"
#include "ui/view/story.h"

void receipts_tell_call(struct story *story, const struct occurrence *event);
void receipts_tell_decision(struct story *story, const struct occurrence *event);
void receipts_tell_violation(struct story *story, const struct occurrence *event);
void receipts_tell_request(struct story *story, const struct occurrence *event);
void receipts_tell_approval(struct story *story, const struct occurrence *event);
void receipts_tell_change(struct story *story, const struct occurrence *event);
/* Counts the changes that were too many to be told one by one. Call it before any other event. */
void receipts_tell_untold(struct story *story);
void receipts_tell_landing(struct story *story, const struct occurrence *event);
void receipts_tell_drop(struct story *story, const struct occurrence *event);
/* Those of the draft that have not been told yet. */
void receipts_tell_conflicts(struct story *story, struct changeset *changes);
/* The files of which something has just been left out because of an earlier choice. */
void receipts_tell_left_out(struct story *story, struct changeset *changes);
/* For the end of a turn: says how to go on if the draft holds source and none of it can land as it stands. */
void receipts_tell_unselected(struct story *story, const struct shown_draft *draft);
void receipts_tell_result(struct story *story, const struct occurrence *event);
