/* Serves the agent's `read`, `list`, `search`, `git_status`, `git_diff` and `git_log`, and the screen's `names`. */
#pragma once

#include "core/gate/agent.h"

void reads_serve(struct request *request);
/* The op `names`. */
void reads_send_names(struct run *run, const cJSON *op);
