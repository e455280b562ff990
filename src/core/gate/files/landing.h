/* The one way into the workspace: a list of changes becomes one action, shows as a diff, and lands whole or not at all.
 */
#pragma once

#include "core/gate/action.h"

/* `failure` is NULL if all of `changes` landed; otherwise none did. */
typedef void landing_done(void *context, const struct changes *changes, const struct error *failure);

/* Takes the changes, of which there is at least one. `parent` is the action that made them, or 0. */
void landing_submit(struct gate *gate, struct changes *changes, int64_t parent, landing_done *done, void *context);
/* The same for the changes of `command`, which outlives the landing: its build output need not ask, and once they have
 * landed, a sentence that says so is appended to `words`. */
void landing_submit_for(const struct action *command, struct changes *changes, struct buf *words, landing_done *done,
                        void *context);
/* Records what a direct command was found to have changed. */
void landing_record_direct(struct gate *gate, int64_t action, const struct changes *changes);
