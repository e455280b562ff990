/* What `shell` and `job` share. */
#pragma once

#include "tools/agent/tool.h"

/* Appends the gate's reply about a job as text for the model: its new output, then its state. */
void job_write_reply(struct buf *out, const struct message *reply);
