/* What the agent knows of its background jobs. The gate tells it how each has ended, and keeps the output until the
 * model asks for it. */
#pragma once

#include "core/proto/message.h"

/* A list, the oldest first. NULL is an empty one. */
struct known_job;

/* Takes note of a `job_ended` message. */
void jobs_note_ending(struct known_job **jobs, const struct message *message);
/* For a reply that names a `job`. One that has ended gets its `ending`. For one that is not known, `others`
 * gets the numbers of those that run. */
void jobs_complete_reply(struct known_job **jobs, struct message *reply);
/* Appends a note for each ending that the model has not heard of. */
void jobs_write_news(struct buf *news, struct known_job *jobs);
void jobs_forget(struct known_job **jobs);
