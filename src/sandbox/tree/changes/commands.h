/* The orders about what a command changed: `harvest` proposes what it wrote on its overlay, and `observe` tells of what
 * it wrote to the workspace directly. */
#pragma once

#include "sandbox/tree/state.h"

void commands_serve_harvest(void *context, struct task *task, struct message *order);
void commands_serve_observe(void *context, struct task *task, struct message *order);

struct proposal;

/* Harvests the overlay of the scan `number`, and offers the proposal or ends it. `hangup` is as in harvest.h. */
void commands_propose(struct proposal *proposal, int64_t number, int hangup);
