/* Serves the agent's `git_status`, `git_diff` and `git_log`: each is an action that reads its path, and puts a series
 * of questions to the confined reader on the loop. */
#pragma once

#include "core/gate/state.h"

void git_serve_status(struct request *request);
void git_serve_diff(struct request *request);
void git_serve_log(struct request *request);
