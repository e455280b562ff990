/* The model's plan and its questions. Both are words only: nothing here touches an action, a request or a grant. */
#pragma once

#include "core/gate/state.h"

void dialogue_serve_plan(struct gate *gate, struct message *request);
void dialogue_serve_question(struct gate *gate, struct message *request);
/* The op `respond`. */
void dialogue_respond(struct gate *gate, const cJSON *op);
/* Withdraws the question that waits, if one does. */
void dialogue_interrupt(struct gate *gate);
