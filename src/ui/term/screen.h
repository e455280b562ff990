/* The full-screen client. This folder is the only user of ncurses. */
#pragma once

#include "core/os/channel.h"
#include "core/proto/options.h"
#include "core/proto/role.h"

/* Runs in the ui process until the gate closes the channel, and leaves the terminal as it found it. It takes
 * `preferences`: `theme`, `themes`, and but for a watcher `offers`, `mouse` and `notify`. */
void screen_run(struct channel *channel, const struct options *options, cJSON *preferences, const char *state_folder,
                confine_function *confine);
