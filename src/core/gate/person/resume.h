/* Turns an agent to a stored conversation, or to a new one. holdfast-records reads the journals, and what it sends
 * reaches only the agent's history, the screen's `past` and undo's turns. Nothing is performed, audited or journalled
 * again, and no grant, mode or request comes back. Turns and ops wait until the replay is complete. */
#pragma once

#include "core/gate/run.h"

/* Before the logs open: claims what --continue or --resume names, and turns the loop until that is done. */
MUST_USE bool resume_choose(struct run *run, struct error *err);
/* Once the run has started: begins to replay that conversation, or to list those that there are. */
void resume_start(struct run *run);
/* Goes on with a replay that waited for the agent or the screen to catch up. */
void resume_continue(struct run *run);
void resume_close(struct run *run);

/* The ops `resume` and `new`. */
void resume_serve(struct run *run, const cJSON *op);
void resume_serve_new(struct run *run, const cJSON *op);
