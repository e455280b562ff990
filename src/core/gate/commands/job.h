/* One background job, from its request to its end. jobs.c keeps the list and speaks to the agent and the ui. */
#pragma once

#include "core/gate/commands/execution.h"
#include "core/gate/network/publication.h"

enum { JOB_MAX_FOLDERS = 16, JOB_MAX_PORTS = 8 };

struct job;

struct job_handlers {
    /* The program is running, or has written something. */
    void (*stirred)(struct job *job);
    /* `failure` is NULL unless it never ran. The handler may free the job. */
    void (*ended)(struct job *job, const struct error *failure);
};

struct job {
    struct run *run;
    const struct job_handlers *handlers;
    struct job *next;
    int64_t id;
    char *line;
    struct execution *execution; /* NULL once it has ended */
    bool running;                /* its sandbox is built */
    struct excerpt unread;
    struct buf ending; /* how it ended, in words */
    bool failed;       /* by itself, with a status other than 0 */
    bool exposed;      /* a protected path came within its reach */
    bool told;         /* the model knows that it has ended */
    char *stopped_because;

    struct place folders[JOB_MAX_FOLDERS];
    struct strings folder_names;
    struct url ports[JOB_MAX_PORTS];
    struct publication *publications[JOB_MAX_PORTS];
    size_t port_count;
};

/* From an `execute` request; NULL if that is invalid. Submit its execution's action to start it. */
struct job *job_new(struct run *run, int64_t id, const cJSON *request, const struct job_handlers *handlers,
                    struct error *err);
/* Adds to the approval request for a job. */
void job_describe(cJSON *request, const struct execution *execution);
/* Does nothing if it is ending already. `because` completes "was stopped ...", and may be NULL. */
void job_stop(struct job *job, const char *because);
/* Stops it if a folder of its own has gone or is no longer allowed, or if a protected path is within its reach. */
void job_inspect(struct job *job);
/* Empties `unread`. */
void job_forget_output(struct job *job);
/* Once it has ended. */
void job_free(struct job *job);
