/* What the screen's input needs and, being confined, cannot fetch: its settings, earlier prompts and file names. */
#pragma once

#include "core/gate/state.h"

/* The ops `remember` and `names`. */
void typing_remember(struct run *run, const cJSON *op);
void typing_send_names(struct run *run, const cJSON *op);
void typing_close(struct run *run);
