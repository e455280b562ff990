/* Serves every request by which an agent reads the workspace: those of the file and git tools, and those for what the
 * model is given unasked, which are instruction files, mentioned files and skills. Also the screen's `names`. */
#pragma once

#include "core/gate/agent.h"

void reads_serve(struct request *request);
/* The op `names`. */
void reads_send_names(struct run *run, const cJSON *op);
