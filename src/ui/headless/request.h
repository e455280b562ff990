/* The one op that `run` or `exec` sends. */
#pragma once

#include "core/base/json.h"
#include "core/proto/options.h"

/* `prompt` or `command`; or `fail`, saying why there is none. For `run` it reads standard input, as the prompt or
 * as an attachment, unless the socket `gate` ends first. */
NEVER_NULL cJSON *request_new(const struct options *options, int gate);
