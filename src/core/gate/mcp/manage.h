/* The `mcp` op: /mcp on the screen, and `holdfast mcp list`, `add`, `remove` and `approve`. The client makes the
 * menu, the entry to add and the words; the gate gives it the facts, and records a change. */
#pragma once

#include "core/gate/run.h"

void mcp_manage_serve(struct run *run, const cJSON *op);
