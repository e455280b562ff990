/* Anthropic's Messages API. tools/agent/wire.h has the contract.
 * An entry with thinking has as its opaque part the list of its blocks, in order. A `tool_use` there is only the place
 * of the entry's next call. */
#pragma once

#include "tools/agent/wire.h"

void messages_write_request(struct buf *out, const struct model_request *request);
NEVER_NULL struct decoder *messages_open(const struct answer_sink *sink);
