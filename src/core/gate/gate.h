/* The gate: the one process with authority. It serves the agent and the ui, and every effect passes through it. */
#pragma once

#include "core/os/child.h"
#include "core/proto/options.h"

struct gate_parts {
    const struct options *options;
    const struct child *agents; /* none for `exec` */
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

/* Runs until the run is over and both children have ended. Takes over their sockets. */
struct gate_outcome gate_run(const struct gate_parts *parts);
/* For a command that starts no run: loads what a run would, and fills in the one answer that the client gets. */
MUST_USE bool gate_answer(struct message *answer, const struct gate_parts *parts, struct error *err);
