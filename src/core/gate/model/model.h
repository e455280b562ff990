/* Serves the agent's `model`: checks the request, adds the key, and passes the response on without parsing it. */
#pragma once

#include "core/gate/state.h"

void model_serve(struct gate *gate, struct message *request);
/* Hands the agent more of the response, if it and the ui have caught up. A response that comes faster than they can
 * take it waits in the gate, where an interrupt can drop it. Call this when either has drained, and after an interrupt.
 */
void model_pass_on(struct gate *gate);
