/* One program's way into the sandbox, as an action: the probes, its proxy, its time limit, its output and its events.
 * Whoever wants one makes it, fills in the first group of members, and submits its action. */
#pragma once

#include "core/gate/commands/countdown.h"
#include "core/gate/commands/output.h"
#include "core/gate/commands/transaction.h"
#include "core/gate/network/proxy.h"
#include "core/gate/posture/boundaries.h"

enum { EXIT_NOT_RUN = 126 };

struct execution {
    /* Once, whether it ran or not. The execution is freed when this returns. */
    void (*conclude)(struct execution *execution, const struct error *failure);
    /* Optional: the process exists. */
    void (*started)(struct execution *execution);
    /* Optional: takes the output, unmasked, which then reaches neither the clients nor `output`. */
    void (*take_output)(struct execution *execution, int stream, struct view bytes);
    /* Optional: the last step before the launch; the moment at which the program runs; the first step after it. Once
     * `prepare` has been called, so will `leaving` be. */
    bool (*prepare)(struct execution *execution, struct error *err);
    void (*running)(struct execution *execution);
    void (*leaving)(struct execution *execution, const struct ending *ending);
    void *owner;
    int64_t job;  /* its number, if it is a background job */
    char *reason; /* the model's words, or NULL; owned */
    /* Set `access` to ACCESS_READ_ONLY to keep it so; otherwise the tier and the mode choose. */
    struct launch launch;

    struct action action;
    char *line;
    struct probe_waiter waiter;
    struct process *process;
    struct countdown limit;
    struct proxy *proxy;
    struct buf blocked; /* what it could not reach, in words */
    bool paused;
    struct command_output output;
    int64_t started_ms;
    int64_t duration_ms;
    enum outcome outcome;
    int exit_code;
    struct error unproven; /* why the sandbox failed its probes; else an empty message */
    struct settlement settlement;
};

extern const char *const execution_outcome_names[];

MUST_USE bool execution_check_line(const char *line, struct error *err);
NEVER_NULL struct execution *execution_new(struct run *run, const char *line, int64_t timeout_s);
/* What the model should know of the limits under which it ran, or NULL. */
const char *execution_advice(const struct execution *execution);
/* Lets commands go on that were paused for a slow client. */
void executions_resume(struct run *run);
