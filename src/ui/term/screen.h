/* The full-screen client. This folder is the only user of ncurses. */
#pragma once

#include "core/os/channel.h"
#include "core/proto/options.h"
#include "core/proto/sandbox.h"

/* Runs in the ui process until the gate closes the channel, and leaves the terminal as it found it. */
void screen_run(struct channel *channel, const struct options *options, confine_function *confine);
