/* Chat Completions, as OpenAI defined it and as other servers really speak it. tools/agent/wire.h has the contract.
 * What is opaque in an entry or a call is an object, whose members go back into that message or call. */
#pragma once

#include "tools/agent/wire.h"

void chat_write_request(struct buf *out, const struct model_request *request);
NEVER_NULL struct decoder *chat_open(const struct answer_sink *sink);
