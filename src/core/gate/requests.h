/* The agent's channel: the table of what it may send, and the tool call within which it sends it. */
#pragma once

#include "core/gate/agent.h"

extern const struct agent_handlers requests_channel;
