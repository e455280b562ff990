/* The gate is the one process with authority. It serves the agents and the ui, and every effect passes through it as an
 * action (core/decide/action.h). It hands the work itself to worker programs (worker.h).
 *
 * Words used throughout this folder; docs/protocol.md lists the messages:
 *   request  a message from an agent, which gets one reply
 *   op       a message from a client, such as the screen
 *   order    a message that has a worker perform an allowed effect
 *   query    a message that has a worker find something out
 *   report   a worker's message about an order or query, before its reply
 *   landing  applying a set of changes to the workspace, whole or not at all
 *   pin      the approved definition of an MCP server and its tools */
#pragma once

#include "core/os/child.h"
#include "core/proto/options.h"

struct gate_parts {
    const struct options *options;
    const struct strings *arguments; /* the same, as options_write gives them */
    const struct child *agents;      /* none for `exec` */
    size_t agent_count;
    struct child ui;
};

struct gate_outcome {
    int status;
    bool wants_demo; /* the person chose the demo on the first-run screen */
    bool ui_lost;    /* the ui did not end by itself, so the terminal needs restoring */
    bool unreported; /* `failure` reached no client */
    struct error failure;
};

/* Runs until the run is over, and the agents and the ui have ended. Takes over their sockets. */
struct gate_outcome gate_run(const struct gate_parts *parts);
/* For a command that starts no run: loads what a run would, and fills in the one answer that the client gets. */
MUST_USE bool gate_answer(struct message *answer, const struct gate_parts *parts, struct error *err);
