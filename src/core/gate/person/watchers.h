/* Lets `holdfast watch` attach to the run. A watcher reads the journal itself, and the gate only tells it when there is
 * more, so a slow watcher cannot hold the run up. */
#pragma once

#include "core/gate/run.h"

/* A run that cannot listen goes on unwatched, unless it was to wait for an approver. */
MUST_USE bool watchers_open(struct run *run, struct error *err);
void watchers_close(struct run *run);
/* Whether a request of this headless run should wait for a watcher's answer. */
bool watchers_may_answer(const struct run *run);
