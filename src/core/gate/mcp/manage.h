/* The `mcp` op: /mcp on the screen, and `holdfast mcp list`, `add`, `remove` and `approve`. The store works out what
 * the op asks for, and the client makes the menu and the words. The gate records a change before it is made.
 * A review is two actions that always ask: first the server's launch, and then, once it has been started and has listed
 * them, its tools. What is pinned is the copy that was shown, whatever the server says meanwhile. */
#pragma once

#include "core/gate/run.h"

void mcp_manage_serve(struct run *run, const cJSON *op);
