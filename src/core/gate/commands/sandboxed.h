/* One permitted program on its way through two workers. The tree worker scans the workspace for its masks, and goes on
 * inspecting it if it lasts. The launcher runs it. No handler is called from within any of these functions. */
#pragma once

#include "core/gate/commands/launcher.h"

struct inspection;

struct sandboxed_handlers {
    /* Gives away this end of the program's input (-1 unless it is a server), output and errors. They do not block. */
    void (*launched)(void *context, int pipes[3]);
    /* A report of the launcher's or the tree worker's. It gives away `fd`, which is a listener or else -1. */
    void (*reported)(void *context, const struct message *report, int fd);
    /* Once, when no process of the sandbox is left. */
    void (*ended)(void *context);
};

/* Set the first group, which is lent, and zero the rest. */
struct sandboxed {
    const struct action *action;
    const struct launch *launch;
    const struct sandboxed_handlers *handlers;
    void *context;

    struct order *scan;
    struct order *run;
    bool launched; /* it may have run */
    bool ended;
    enum outcome outcome;
    int exit_code;
    struct error failure; /* why it was not run, or was cut short by a worker's death; else an empty message */
    bool killed;          /* its sandbox did not end by itself, so processes may still be writing */
};

void sandboxed_start(struct sandboxed *sandboxed);
/* It may be repeated. */
void sandboxed_stop(struct sandboxed *sandboxed);
/* Has the tree worker forget the scan, and remove the overlay. */
void sandboxed_release(struct sandboxed *sandboxed);

/* Inspects the lasting program of an action afresh. What was taken from it before this call may be used if it `passed`.
 * Otherwise it has been reported as exposed by then, or its scan is gone. */
NEVER_NULL struct inspection *inspection_start(struct run *run, int64_t action,
                                               void (*done)(void *context, bool passed), void *context);
/* Before `done`, which is then not called. Sets `*inspection` to NULL, and takes NULL. */
void inspection_cancel(struct inspection **inspection);
