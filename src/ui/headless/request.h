/* The one op that `run` or `exec` sends. */
#pragma once

#include "core/base/json.h"
#include "core/proto/options.h"
#include "ui/headless/drafts.h"

/* `prompt` or `command`; or `fail`, saying why there is none. For `run` it reads standard input, as the prompt or
 * as an attachment, unless the socket `gate` ends first. For `drafts` it prepares `errand`, which makes the ops. */
NEVER_NULL cJSON *request_new(struct drafts_errand *errand, const struct options *options, int gate);
