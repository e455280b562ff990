/* The `fetch` request: one GET without credentials or cookies. The gate hands the bytes on, and parses none of them. */
#pragma once

#include "core/gate/agent.h"

void web_serve_fetch(struct request *request);
