/* What the agent knows of its background jobs. The gate forgets a job when it ends, and hands over the rest of its
 * output, which waits here until the model asks for it. */
#pragma once

#include "core/proto/message.h"

/* A list, the oldest first. NULL is an empty one. */
struct known_job;

/* Takes note of a `job_ended` message. */
void jobs_note_ending(struct known_job **jobs, const struct message *message);
/* For a reply that names a `job`. One that has ended gets its `ending`, its `note` and its output. For one that is not
 * known, `others` gets the numbers of those that run. */
void jobs_complete_reply(struct known_job **jobs, struct message *reply);
/* Appends a note for each ending that the model has not heard of. */
void jobs_write_news(struct buf *news, struct known_job *jobs);
void jobs_forget(struct known_job **jobs);
