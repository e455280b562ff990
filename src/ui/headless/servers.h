/* `holdfast mcp list`, `add`, `remove` and `approve`: the op that each sends, and the words for what the gate did. */
#pragma once

#include "core/proto/message.h"
#include "core/proto/options.h"

/* Adds to an `mcp` op what the command needs. Fails on a mistake in the command line. */
MUST_USE bool servers_fill_op(cJSON *op, const struct options *options, struct error *err);
/* What a command that has succeeded prints. `facts` is the gate's `mcp_list`, from before any change. */
void servers_write_outcome(struct buf *out, const struct options *options, const cJSON *facts);
