/* The table of the messages that an agent may send, with the function that serves each. This module also tracks the
 * tool call that a request belongs to. */
#pragma once

#include "core/gate/agent.h"

extern const struct agent_handlers requests_channel;
