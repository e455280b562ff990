/* Serves the agent's `change`. The tree worker parses it into changes, which take the one way into the workspace. */
#pragma once

#include "core/gate/agent.h"

void edits_serve(struct request *request);
