/* Runs plans through holdfast-sandbox on the loop: their reports, time limit, stopping, and telling a failed set-up
 * from the program's own failure. */
#pragma once

#include "sandbox/launch/backend.h"
#include "sandbox/plan/plan.h"

struct supervisor {
    struct loop *loop;
    const char *helper;
    /* A close-on-exec file without a name, or -1. */
    int (*nameless_file)(void);
    /* What to do about a failed set-up. */
    const char *(*remedy)(bool namespaces_refused);
    struct process *processes;
};

struct supervision {
    const struct plan *plan;
    int holder;         /* lent */
    const int *streams; /* lent: the program's three. With NULL it has no input, and `output` gets the others. */
    int64_t timeout_ms; /* 0 for none */
    struct process_handlers handlers;
    void *context;
};

/* On failure nothing of `supervision` is called. */
struct process *supervisor_start(struct supervisor *supervisor, const struct supervision *supervision,
                                 struct error *err);
/* Ends every process, and waits until each is gone. */
void supervisor_close(struct supervisor *supervisor);
void supervisor_stop(struct process *process);
