/* The `mcp` op: /mcp on the screen, and `holdfast mcp list`, `add`, `remove` and `approve`. */
#pragma once

#include "core/gate/state.h"

void mcp_manage_serve(struct run *run, const cJSON *op);
