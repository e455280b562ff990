/* Serves the agent's `fetch` request: one GET without credentials or cookies. The gate passes the bytes on unparsed. */
#pragma once

#include "core/gate/agent.h"

void web_serve_fetch(struct request *request);
