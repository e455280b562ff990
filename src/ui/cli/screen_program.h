/* Starts holdfast-screen, the client for everything that draws on a terminal or shows a diff. It is a program of its
 * own so that no other command waits for ncurses and libgit2 to load. */
#pragma once

#include "core/os/child.h"
#include "core/proto/options.h"
#include "ui/cli/fork.h"

/* Whether this command's client is holdfast-screen. */
bool screen_program_is_needed(const struct options *options);
/* For the first-run screen: a new list of {provider, base_url, key_variable, key_set, local}. Those whose key is set
 * come first, then the local servers. It connects to nothing. */
NEVER_NULL cJSON *screen_program_list_offers(void);
/* Appends its path and arguments. They carry what it needs of the environment and the config, since both can hold
 * secrets and it gets neither. */
void screen_program_prepare(struct strings *words, const struct options *options);
/* Runs in the client's process, with those words as its context. */
child_main screen_program_exec;
