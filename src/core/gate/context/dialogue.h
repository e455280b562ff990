/* The model's plan and its questions. Both are words only: nothing here touches an action or a grant. */
#pragma once

#include "core/gate/agent.h"

/* The requests `plan` and `question`. */
void dialogue_serve(struct request *request);
/* The op `respond`. */
void dialogue_respond(struct run *run, const cJSON *op);
