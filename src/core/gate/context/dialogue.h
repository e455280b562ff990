/* The model's plan and its questions. Both are words only: nothing here touches an action, a request or a grant. */
#pragma once

#include "core/gate/agent.h"

void dialogue_serve_plan(struct request *request);
void dialogue_serve_question(struct request *request);
/* The op `respond`. */
void dialogue_respond(struct run *run, const cJSON *op);
