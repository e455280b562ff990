/* Runs plans through holdfast-sandbox on the loop: output, time limit, stopping, and telling a failed set-up from the
 * program's own failure. */
#pragma once

#include "core/proto/sandbox.h"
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
    int64_t timeout_ms; /* 0 for none */
    struct process_handlers handlers;
    void *context;
    /* Called last, also when the supervisor is closed and no handler is. */
    void (*release)(void *context);
};

/* On failure nothing of `supervision` is called. */
struct process *supervisor_start(struct supervisor *supervisor, const struct supervision *supervision,
                                 struct error *err);
/* Ends every process, and waits until each is gone. */
void supervisor_close(struct supervisor *supervisor);
void *supervisor_context(const struct process *process);
void supervisor_stop(struct process *process);
void supervisor_pause(struct process *process, bool paused);
/* For a plan with PLAN_INPUT. */
MUST_USE bool supervisor_feed(struct process *process, struct view bytes, struct error *err);
void supervisor_end_input(struct process *process);
