/* `holdfast policy explain` for a path: what the gate's judge says of reading or writing it at the start of a run. The
 * answer is only shown to the person, and permits nothing. */
#pragma once

#include "core/os/service.h"

/* Serves the order `explain`, with the tree as its context. */
void explain_serve(void *context, struct task *task, struct message *order);
