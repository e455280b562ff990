/* Each agent's conversation: its id, the lock that keeps it to one run, and having its index saved. */
#pragma once

#include "core/gate/agent.h"

/* Names each conversation that is not being resumed. The first has the run's id. */
void conversations_begin(struct run *run);
/* The id that stands for the run in `run_start` and `result`. NULL if the run never began. */
const char *conversations_first_id(const struct run *run);
/* The lock lasts until `*lock` is closed. One that another run holds is ERROR_USAGE. */
MUST_USE bool conversation_lock(int *lock, const struct run *run, const char *id, struct error *err);
/* Has this part of the journal added to the index. `label` names a turn that has begun, and may be NULL. The first one
 * is the conversation's title. */
void conversation_save(struct agent *agent, const char *label);
/* The op `export`. */
void conversation_export(struct run *run, const cJSON *op);
