/* Serves the agent's `change`: parses it into changes, which then take the one way into the workspace. */
#pragma once

#include "core/gate/state.h"

void edits_serve(struct request *request);
