/* A provider's error, in a response's body or inside a stream: what to tell the person, and whether it may pass. */
#pragma once

#include "tools/agent/wire.h"

/* `status` is the HTTP status, or 0 for an error inside a successful response. `body` is any bytes. */
void fault_from_response(struct fault *fault, int status, struct view body);
