/* Serves the `mcp` op, which is behind /mcp on the screen and `holdfast mcp list`, `add`, `remove` and `approve`.
 * holdfast-store works out what the op asks for, and the client makes the menu and the messages. The gate records a
 * change before it is made.
 *
 * Reviewing a server is two actions that always need approval: first its launch, and then the tools that it lists. What
 * is pinned is the copy that the person was shown, even if the server changes its list meanwhile. */
#pragma once

#include "core/gate/run.h"

void mcp_manage_serve(struct run *run, const cJSON *op);
