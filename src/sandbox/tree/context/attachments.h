/* Files that the model is given without a call of read_file: instruction files, mentioned files and skills. Their text
 * leaves as UTF-8, so that the gate can mask it. */
#pragma once

#include "sandbox/tree/state.h"

extern const struct service_entry attachments_orders[];

/* Ends a task with a file's text, as the agent's `request` asks for it, and takes `reply`. For a `skill_offer` the file
 * is a SKILL.md, and only its description is sent. */
void attachments_reply(struct task *task, cJSON *reply, struct view bytes, const cJSON *request);
