/* `@file` and `@folder` in a prompt. */
#pragma once

#include "core/gate/state.h"

/* Appends, for the model, what each mention in `prompt` names. A word that names nothing stays text. */
void mentions_attach(struct buf *out, struct run *run, const char *prompt);
