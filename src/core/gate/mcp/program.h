/* Runs a stdio MCP server's program in its sandbox, as one long-lived action. The program's input and output are
 * connected to that server's worker. */
#pragma once

#include "core/gate/mcp/link.h"

/* The program is being stopped, and nothing that it has written may be used. */
typedef void mcp_unfit(struct mcp_member *member, const struct error *why);

/* Sets the link's `program`, and tells the worker when that has been launched and when it has ended. */
void mcp_program_start(struct mcp_member *member, mcp_unfit *unfit);
/* The action to inspect, or 0 if the program has not been launched or has had its last inspection. Accepts NULL. */
int64_t mcp_program_action(const struct mcp_program *program);
/* Stops the program without calling any handler; its action finishes by itself. Sets `*program` to NULL, and accepts
 * NULL. */
void mcp_program_close(struct mcp_program **program);
