/* Background jobs: commands that outlast their tool call and their turn. A job sees the live workspace read-only, but
 * for the folders granted to it, and ends with the run. docs/jobs.md says how they behave. */
#pragma once

#include "core/gate/state.h"

/* An `execute` request with `background`. */
void jobs_serve_start(struct request *request);
/* A `job` request. */
void jobs_serve(struct request *request);
/* Adds `news` to a message for the agent if a job has ended and the model has not heard. */
void jobs_add_news(struct run *run, cJSON *message);
/* Stops each job that can now reach more than it may. Call it before anything could take data from one. */
void jobs_inspect(struct run *run);

/* Another lasting program, which is inspected whenever jobs are. `inspect` must not remove a lookout. */
struct lookout {
    struct lookout *next;
    void (*inspect)(void *context);
    void *context;
    bool writes; /* to the whole work tree */
};

void jobs_add_lookout(struct run *run, struct lookout *lookout);
/* Does nothing if it was not added. */
void jobs_remove_lookout(struct run *run, struct lookout *lookout);

/* The ui's ops. */
void jobs_send_list(struct run *run, const cJSON *op);
void jobs_stop_for_person(struct run *run, const cJSON *op);

/* Once no action is left. */
void jobs_free(struct run *run);
