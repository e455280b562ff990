/* The ui's channel: the table of what a person's client may send. */
#pragma once

#include "core/gate/state.h"

extern const struct peer_handlers ops_channel;
