/* Serves the agent's `change` request, which the file tools send. The tree worker turns it into a set of changes, which
 * are then judged and applied as a landing (landing.h). */
#pragma once

#include "core/gate/agent.h"

void edits_serve(struct request *request);
