/* What the screen's input needs and, being confined, cannot fetch: file names. */
#pragma once

#include "core/gate/state.h"

/* The op `names`. */
void typing_send_names(struct run *run, const cJSON *op);
void typing_close(struct run *run);
