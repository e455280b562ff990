/* Whether and when a failed model request is sent again. Pure functions of the response. */
#pragma once

#include "tools/agent/wire.h"

enum { RETRY_MAX = 3, RETRY_MAX_WAIT_MS = 60000 };

/* `headers` has names in lower case, and is NULL if no response came. */
bool retry_may_help(const struct fault *fault, const cJSON *headers);
/* The wait before retry number `retry`, from 1: what the server asks for, up to the cap, or else a growing one. */
int64_t retry_wait_ms(int retry, const cJSON *headers, int64_t wall_ms);
