/* Every built-in tool, in the order that the model sees them. */
#pragma once

#include "tools/agent/tool.h"

/* Ends with NULL. */
extern const struct tool *const tool_registry[];
