/* The orders that save a choice in the config. */
#pragma once

#include "core/os/loop.h"

/* Serves until the gate closes the channel. */
void config_keeper_run(struct loop *loop, const char *path);
