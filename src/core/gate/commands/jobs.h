/* Background jobs: commands that outlast their tool call and their turn, and end with the run. docs/jobs.md says how
 * they behave. */
#pragma once

#include "core/gate/agent.h"

/* An `execute` request with `background`. */
void jobs_serve_start(struct request *request);
/* A `job` request. */
void jobs_serve(struct request *request);

/* The ui's ops. */
void jobs_send_list(struct run *run, const cJSON *op);
void jobs_stop_for_person(struct run *run, const cJSON *op);

/* Call it only when no action is under way. */
void jobs_free(struct run *run);
