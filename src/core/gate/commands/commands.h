/* Commands: the model's, the person's own, and the one of `holdfast exec`. All take the same path into the sandbox. */
#pragma once

#include "core/gate/agent.h"

void commands_serve_agent(struct request *request);
void commands_serve_person(struct run *run, const char *line);
