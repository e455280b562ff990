/* Talks to holdfast-records, the worker that saves conversations and the history of prompts. */
#pragma once

#include "core/gate/agent.h"
#include "core/gate/worker.h"

/* Starts one if none is running. Ask for it with each query. */
NEVER_NULL struct worker *records_worker(struct run *run);
/* Takes `query`. Its outcome goes to records_report. */
void records_tell(struct run *run, cJSON *query, struct view body);
/* A new query about the agent's conversation. */
NEVER_NULL cJSON *records_query(struct agent *agent, const char *type);
/* Tells the person of a failure, or of the reply's `notice`. */
void records_report(void *run, struct message *reply, const struct error *failure);
/* Waits for what is still being saved. */
void records_close(struct run *run);
