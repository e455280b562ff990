/* One background job, from its request to its end. jobs.c keeps the list and speaks to the agent and the ui. */
#pragma once

#include "core/gate/agent.h"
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
    int64_t agent; /* no other agent sees it */
    cJSON *asked;  /* its `execute` request */
    struct order *resolving;
    struct execution *execution; /* NULL until its folders are resolved, and once it has ended */
    bool running;                /* its sandbox is built */
    struct excerpt unread;
    cJSON *ending; /* the facts of how it ended, or NULL */
    char *stopped_because;
    bool told; /* the model knows that it has ended */

    struct place folders[JOB_MAX_FOLDERS];
    struct strings folder_names;
    struct url ports[JOB_MAX_PORTS];
    struct publication *publications[JOB_MAX_PORTS];
    size_t port_count;

    struct request *request; /* that waits for news of it, or NULL */
    struct watch *patience;
    bool gathering;
    /* The output and the note that were taken for an answer wait here until an inspection has passed. */
    struct inspection *inspection;
    struct buf held_output;
    struct buf held_note;
};

/* Needs `run`, `handlers`, `id` and `request`. The job may have ended by the time that this returns. */
void job_start(struct job *job);
/* Does nothing if it is ending already. `because` completes "was stopped ...", and may be NULL. */
void job_stop(struct job *job, const char *because);
/* Moves `unread` to the end of `held_output`. */
void job_hold_output(struct job *job);
/* Once it has ended. */
void job_free(struct job *job);
