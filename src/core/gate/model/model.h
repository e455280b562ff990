/* Serves the agent's `model`: counts the request, adds the key, and passes the response on without parsing it. */
#pragma once

#include "core/gate/agent.h"

void model_serve(struct request *request);
