/* Runs one background job, from its request to its end. jobs.c keeps the list of jobs, and answers the agent and the
 * ui. */
#pragma once

#include "core/gate/agent.h"
#include "core/gate/commands/execution.h"

enum { JOB_MAX_PORTS = 8 };

struct job {
    struct job *next;
    struct run *run;
    struct agent *agent; /* no other agent sees it */
    int64_t id;
    /* The program is running, or has written something. */
    void (*progressed)(struct job *job);
    /* `failure` is NULL unless it never ran. The handler takes the job. */
    void (*ended)(struct job *job, const struct error *failure);
    struct request *request; /* the agent's request that waits for news of the job, or NULL */

    cJSON *facts; /* its entry in a `job_list` */
    char *stopped_because;
    struct url ports[JOB_MAX_PORTS];
    struct proxy *publications[JOB_MAX_PORTS];
    size_t port_count;
    struct execution *execution; /* NULL once it has ended */
    bool running;                /* its sandbox is built */
    struct excerpt unread;

    struct watch *patience;
    bool gathering;
    /* The output and the note that were taken for an answer wait here until an inspection has passed. */
    struct inspection *inspection;
    struct buf held_output;
    struct buf held_note;
};

/* Fill in the first group of members before calling this. */
void job_start(struct job *job);
/* Call it only after the job has ended. */
void job_free(struct job *job);
