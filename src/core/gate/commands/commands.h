/* Runs shell commands: the model's, the person's own, and that of `holdfast exec`. All run as an execution
 * (execution.h). */
#pragma once

#include "core/gate/agent.h"

void commands_serve_agent(struct request *request);
void commands_serve_person(struct run *run, const char *line);
