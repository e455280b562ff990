/* Standard input, which `run` attaches to its prompt. It reaches the model as quoted data in the turn's `news`, so it
 * is no part of the prompt: it mentions nothing, and gives the conversation no title. */
#pragma once

#include "core/gate/state.h"

/* Keeps the `input` of the op `prompt`, masked, for the next turn, and passes on the op's `warning`. */
void input_keep(struct run *run, const cJSON *op);
/* Adds the size of what is kept, if anything is, to a `turn_start`. */
void input_describe(const struct run *run, cJSON *event);
/* Appends what is kept, for the model, and forgets it. */
void input_attach(struct buf *out, struct run *run);
