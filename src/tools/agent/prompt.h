/* What Holdfast itself says to the model. None of it is a control: the gate decides the same whatever is said here. */
#pragma once

#include "tools/agent/link.h"

/* Appends the system prompt, with the project's instructions. It holds nothing that changes during a conversation.
 * Fails only if the turn is interrupted. */
MUST_USE bool prompt_write_system(struct buf *out, struct link *link, struct error *err);
/* Appends to a user's message what `mode` means. */
void prompt_write_mode(struct buf *out, const char *mode);
