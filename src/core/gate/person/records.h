/* The gate's end of holdfast-records, which reads and writes the person's own records. It runs once for each kind of
 * record, so that what reads the model's words in a journal cannot write the config. Each starts when first needed. */
#pragma once

#include "core/gate/agent.h"
#include "core/gate/worker.h"

/* Starts a new one if the last has died. Ask for it with each query. */
NEVER_NULL struct worker *records_worker(struct run *run, enum record_kind kind);
/* Takes `query`. Its outcome goes to records_report. */
void records_tell(struct run *run, enum record_kind kind, cJSON *query, struct view body);
/* A new query about the agent's conversation. */
NEVER_NULL cJSON *records_query(struct agent *agent, const char *type);
/* Tells the person of a failure, or of the reply's `warning` or `info`. */
void records_report(void *run, struct message *reply, const struct error *failure);
/* Waits a short while for what is still being saved. */
void records_close(struct run *run);
