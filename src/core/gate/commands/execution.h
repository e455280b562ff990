/* One program's way through the sandbox, as an action. The tree worker scans the workspace for its masks, and goes on
 * inspecting it if it lasts. The launcher runs it and keeps its time limit. Commands, jobs and stdio MCP servers all
 * take this way. Whoever wants one makes it, fills in the first group of members, and submits its action. */
#pragma once

#include "core/gate/commands/launcher.h"
#include "core/gate/commands/output.h"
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
    /* Needed with `lasting`. It is about to be stopped. `path` is NULL for UNFIT_PLAN_MODE. */
    void (*unfit)(struct execution *execution, enum unfitness why, const char *path);
    void *owner;
    int64_t job;             /* its number, if it is a background job */
    const char *server;      /* its name, if it is an MCP server; lent */
    struct buf program;      /* a server's folder, arguments and variables, as fields */
    struct strings writable; /* under ACCESS_READ_ONLY: the folders that it may write in */
    enum access access;      /* the tier and the mode turn a command's ACCESS_DIRECT into what it gets */
    bool lasting;            /* it is inspected for as long as it runs */
    struct proxy_setup network;

    struct action action;
    char *line;
    int64_t timeout_s;
    bool git_writable;
    bool planning; /* it began in plan mode */
    bool launched; /* it may have run */
    bool ended;
    struct probe_waiter waiter;
    int64_t started_ms; /* not 0 once its start is in the log, so that its end will be too */
    struct order *scan;
    struct order *launch;
    struct proxy *proxy;
    struct command_output output;

    enum outcome outcome;
    int exit_code;
    int64_t duration_ms;
    struct error failure; /* why it was not run, or was cut short by a worker's death; else an empty message */
    struct buf blocked;   /* what it could not reach, in words */
    struct buf sent;      /* the hosts to which it sent something, in words */
    bool exposed;
    bool killed;      /* its sandbox did not end by itself, so processes may still be writing */
    bool interrupted; /* as against failed or timed out; its changes are then not even gathered */

    int hangup;           /* while the worker harvests: a pipe whose closing makes it give up */
    struct error refusal; /* why its changes did not land; the message is empty if they did, or were not meant to */
    struct buf landed;    /* for the model: what landed, or was left out */
    bool discarded;       /* it made changes, and none of them landed */
};

MUST_USE bool execution_check_line(const char *line, struct error *err);
/* A server has no time limit. */
NEVER_NULL struct execution *execution_new(struct run *run, const char *line, int64_t timeout_s);
bool execution_runs_git(const char *line);
/* Adds `outcome`, `exit_code` and `duration_ms` to `json`, and returns it. */
cJSON *execution_add_ending(cJSON *json, const struct execution *execution);
/* Lets commands go on that were paused for a slow client. */
void executions_resume(struct run *run);
/* After a change of mode: stops the lasting programs that it forbids. */
void executions_check_mode(struct run *run);
