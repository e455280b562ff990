/* OpenAI's Responses API, with nothing stored at the provider. tools/agent/wire.h has the contract.
 * An entry's opaque part is the list of its output items, in order, cut down to the members that may go back. A
 * `function_call` there is only the place, and the item id, of the entry's next call. */
#pragma once

#include "tools/agent/wire.h"

void responses_write_request(struct buf *out, const struct model_request *request);
NEVER_NULL struct decoder *responses_open(const struct answer_sink *sink);
