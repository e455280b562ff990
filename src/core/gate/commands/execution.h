/* One program's way into the sandbox, as an action: the probes, its proxy, its time limit, its output and its events.
 * Commands, jobs and stdio MCP servers all take it. Whoever wants one makes it, fills in the first group of members,
 * and submits its action. */
#pragma once

#include "core/gate/commands/countdown.h"
#include "core/gate/commands/output.h"
#include "core/gate/commands/sandboxed.h"
#include "core/gate/commands/transaction.h"
#include "core/gate/network/proxy.h"
#include "core/gate/posture/boundaries.h"

enum { EXIT_NOT_RUN = 126 };

/* Why a lasting program may not go on. */
enum unfitness {
    UNFIT_EXPOSED,     /* a protected path is within its reach, so nothing more may be taken from it */
    UNFIT_FOLDER_LOST, /* one of its writable folders was removed or moved */
    UNFIT_PLAN_MODE,   /* it can write to the workspace, and the mode has become `plan` */
};

struct execution {
    /* Once, whether it ran or not. The execution is freed when this returns. The other functions are optional. */
    void (*conclude)(struct execution *execution, const struct error *failure);
    /* Adds to the approval request. */
    void (*describe)(const struct execution *execution, cJSON *request);
    /* The last chance to refuse, before its start is recorded. */
    bool (*check)(struct execution *execution, struct error *err);
    /* The last step before the launch; the moment at which the program runs; the first step after it has ended. */
    bool (*prepare)(struct execution *execution, struct error *err);
    void (*running)(struct execution *execution);
    void (*leaving)(struct execution *execution);
    /* Takes a server's input, output and errors, of which the clients and `output` then get nothing. */
    void (*take_pipes)(struct execution *execution, int pipes[3]);
    /* Needed with `launch.lasting`. It is about to be stopped. `path` is NULL for UNFIT_PLAN_MODE. */
    void (*unfit)(struct execution *execution, enum unfitness why, const char *path);
    /* Its action is being stopped, and it has a moment to end by itself. */
    void (*asked_to_end)(struct execution *execution);
    void *owner;
    int64_t job; /* its number, if it is a background job */
    /* What it points to must last until `conclude`. A command's `access` is chosen by the tier and the mode, unless it
     * is set to ACCESS_READ_ONLY. */
    struct launch launch;
    struct proxy_setup network;

    struct action action;
    char *line;
    struct probe_waiter waiter;
    struct error unproven; /* why the sandbox failed its probes; else an empty message */
    bool recorded;         /* its start is in the log, so its end will be too */
    struct sandboxed sandboxed;
    struct countdown limit;
    struct proxy *proxy;
    struct buf blocked; /* what it could not reach, in words */
    bool exposed;
    struct command_output output;
    int64_t started_ms;
    int64_t duration_ms;
    enum outcome outcome;
    int exit_code;
    struct settlement settlement;
};

MUST_USE bool execution_check_line(const char *line, struct error *err);
/* A server has no time limit. */
NEVER_NULL struct execution *execution_new(struct run *run, const char *line, int64_t timeout_s);
bool execution_runs_git(const char *line);
/* The execution that an action belongs to, if its start has been recorded and it has not ended; else NULL. */
struct execution *execution_under_way(const struct action *action);
/* Lets commands go on that were paused for a slow client. */
void executions_resume(struct run *run);
/* After a change of mode: stops the lasting programs that it forbids. */
void executions_check_mode(struct run *run);
