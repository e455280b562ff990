/* Files that the model is given without a call of read_file: instruction files, mentioned files and skills. Their text
 * leaves as UTF-8, so that the gate can mask it. */
#pragma once

#include "sandbox/tree/state.h"

extern const struct service_entry attachments_orders[];

/* Ends a task with a file's text. `arguments` may have `describe`, the name of a skill: the file is then its SKILL.md,
 * and only the description is sent. With `any_bytes`, a binary file is repaired and not refused. Takes `reply`. */
void attachments_reply(struct task *task, cJSON *reply, struct view bytes, const cJSON *arguments);
