/* Runs one program in the sandbox, as an action. Commands, jobs and stdio MCP servers all run this way. The tree worker
 * first scans the workspace for the paths that the sandbox must mask, and keeps checking while a long-lived program
 * runs. The launcher starts the program and enforces its time limit.
 *
 * The owner calls execution_new, fills in the first group of members, and submits the action. */
#pragma once

#include "core/gate/commands/launcher.h"
#include "core/gate/commands/output.h"
#include "core/gate/network/proxy.h"
#include "core/gate/posture/boundaries.h"

enum { EXIT_NOT_RUN = 126 };

/* Why a long-lived program, a job or a server, must be stopped. */
enum unfitness {
    UNFIT_EXPOSED,   /* it can reach a protected path, so none of its further output may be used */
    UNFIT_PLAN_MODE, /* it can write to the workspace, and the mode has become `plan` */
};

struct execution {
    /* Called once, whether the program ran or not. The execution is freed when this returns. The other functions are
     * optional. */
    void (*conclude)(struct execution *execution, const struct error *failure);
    /* Adds to the approval request. */
    void (*describe)(const struct execution *execution, cJSON *request);
    /* The last chance to refuse, before its start is recorded. */
    bool (*check)(struct execution *execution, struct error *err);
    /* In order: just before the launch; once the program is running; just after it has ended. */
    bool (*prepare)(struct execution *execution, struct error *err);
    void (*running)(struct execution *execution);
    void (*leaving)(struct execution *execution);
    /* Takes a server's input, output and errors, of which the clients and `output` then get nothing. */
    void (*take_pipes)(struct execution *execution, int pipes[3]);
    /* Required with `lasting`. Called just before the program is stopped. `path` is NULL for UNFIT_PLAN_MODE. */
    void (*unfit)(struct execution *execution, enum unfitness why, const char *path);
    /* A job cannot be shown some change. The words are the tree worker's. */
    void (*stale)(struct execution *execution, const char *words);
    void *owner;
    int64_t job;        /* its number, if it is a background job */
    const char *server; /* its name, if it is an MCP server; lent */
    struct buf program; /* a server's folder, arguments and variables, as fields */
    enum access access; /* a command asks for ACCESS_DIRECT; the sandbox's tier and the mode decide what it gets */
    bool lasting;       /* it is inspected for as long as it runs */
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
    bool interrupted; /* rather than failed or timed out; its changes are then not collected */

    int hangup;           /* a pipe; closing it makes the tree worker stop collecting the changes */
    struct error refusal; /* why its changes did not land; the message is empty if they did, or were not meant to */
    struct buf landed;    /* for the model: what landed, or was left out */
    bool discarded;       /* it made changes, and none of them landed */
    bool kept;            /* they are a job's, and are left for the next start to recover */
    int harvests;         /* how many have met a conflict */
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
