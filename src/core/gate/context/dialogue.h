/* Passes the model's plan and questions to the person, and the answers back. These are only text: nothing here starts
 * an action or gives a grant. */
#pragma once

#include "core/gate/agent.h"

/* The requests `plan` and `question`. */
void dialogue_serve(struct request *request);
/* The op `respond`. */
void dialogue_respond(struct run *run, const cJSON *op);
