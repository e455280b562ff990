/* The queries that tell the gate what a path stands for, so that it can be judged. */
#pragma once

#include "sandbox/tree/state.h"

extern const struct service_entry places_orders[];

/* Answers a query with a place, after the gate has been told what it needs to classify it. Takes `fields`, which may be
 * NULL. */
void places_reply(struct tree *tree, struct task *task, const struct place *place, cJSON *fields);
/* Resolves `path`, and answers with that place or the failure. */
void places_reply_resolved(struct tree *tree, struct task *task, const char *path, bool follow);
/* Reads the place that an order is for, and leaves the rest of its body in `rest`. On failure it has ended the task. */
MUST_USE bool places_take(struct tree *tree, struct task *task, const struct message *order, struct place *place,
                          struct view *rest);
/* Adds and lends the `fields` of a reply. They tell the agent that the model has seen this place, so that the
 * instructions of its folders are due. */
NEVER_NULL cJSON *places_note_seen(cJSON *reply, const struct place *place);
/* Resolves `path`, and says whether something of this kind stands there that may be read. */
bool places_find(struct tree *tree, struct place *place, const char *path, enum node_kind kind);
