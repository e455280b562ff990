/* The conversation with one MCP server, on either transport and in either era of the protocol. It knows nothing of pins
 * or grants: the gate has checked that the server may be started, and checks each call. */
#pragma once

#include "core/os/service.h"

struct mcp_connection;

/* Serves the gate's `connect`: reaches the server, lists its tools, and reports each list. The order has its reply when
 * the connection has failed. The connection lasts as long as the process. */
NEVER_NULL struct mcp_connection *mcp_connection_open(struct loop *loop, const struct service *service,
                                                      struct task *task, const cJSON *order);
/* Serves the gate's `call`. */
void mcp_connection_call(struct mcp_connection *connection, struct task *task, const struct message *order);
