/* The gate's end of holdfast-records, which reads and writes the person's own records. It runs once for each kind of
 * record, so that what reads the model's words in a journal cannot write the config. Each starts when first needed. */
#pragma once

#include "core/gate/run.h"
#include "core/gate/worker.h"

enum record_kind { RECORDS_CONVERSATIONS, RECORDS_CONFIG, RECORD_KIND_COUNT };

/* Starts a new one if the last has died. Ask for it with each query. */
NEVER_NULL struct worker *records_worker(struct run *run, enum record_kind kind);
/* Takes `query`. Its outcome goes to records_report. */
void records_tell(struct run *run, enum record_kind kind, cJSON *query, struct view body);
/* Tells the person of a failure, or of the reply's `warning` or `info`. */
void records_report(void *run, struct message *reply, const struct error *failure);
/* Stops or resumes reading from the worker for conversations. */
void records_pause(struct run *run, bool paused);
/* Waits a short while for what is still being saved. */
void records_close(struct run *run);
