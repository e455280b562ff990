/* A stdio server's program, in its sandbox, as one lasting action. Its input and output belong to the server's worker.
 */
#pragma once

#include "core/gate/run.h"
#include "core/store/mcp_servers.h"

struct mcp_program;

struct mcp_program_handlers {
    /* Gives away its input, output and errors. */
    void (*launched)(void *context, int pipes[3]);
    /* It has passed its last inspection, or was not started. If it `exited`, its last words belong after `why`. */
    void (*ended)(void *context, const struct error *why, bool exited);
    /* The program is being stopped, and nothing that it has written may be used. */
    void (*unfit)(void *context, const struct error *why);
};

/* `server` is expanded, and lent until the close. */
NEVER_NULL struct mcp_program *mcp_program_start(struct run *run, const struct mcp_server *server,
                                                 const struct mcp_program_handlers *handlers, void *context);
/* The action to inspect, or 0 if the program has not been launched or has had its last inspection. Takes NULL. */
int64_t mcp_program_action(const struct mcp_program *program);
/* Calls nothing back. The program winds down among the gate's actions. Sets `*program` to NULL, and takes NULL. */
void mcp_program_close(struct mcp_program **program);
