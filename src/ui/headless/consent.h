/* Shows what `holdfast mcp approve` would pin, and takes the answer of a person at the terminal. */
#pragma once

#include "core/base/json.h"

/* Appends nothing unless the event has `pinned`. */
void consent_show(struct buf *out, const cJSON *event);
/* Asks on standard error. Anything but a typed yes is a no. `gate` is its socket. */
bool consent_confirm(const char *question, int gate);
/* A new `answer` op. */
NEVER_NULL cJSON *consent_answer(const cJSON *request, bool yes);
