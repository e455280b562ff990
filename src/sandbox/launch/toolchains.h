/* What the programs on the user's PATH need in order to run as they do outside, and no more of the home folder. */
#pragma once

#include "sandbox/plan/setup.h"

/* Appends candidate paths, which need not exist. `home` is real, or NULL. */
void toolchains_list(struct strings *paths, const struct sandbox_setup *setup, const char *home);
/* Whether `path` lies in a system folder, which every sandbox shows. */
bool toolchains_in_system(const char *path);
