/* `holdfast mcp approve`: shows what would be pinned, and takes the answer of a person at the terminal. */
#pragma once

#include "core/base/json.h"

/* Appends nothing unless the event has `pinned`. */
void consent_show(struct buf *out, const cJSON *event);
/* Asks on standard error, and gives a new `answer` op. Anything but a typed yes rejects. `gate` is its socket. */
NEVER_NULL cJSON *consent_ask(const cJSON *request, int gate);
