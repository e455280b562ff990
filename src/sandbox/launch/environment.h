/* A sandbox's environment: an allow-list, with pagers, editors and prompts neutralised. */
#pragma once

#include "core/base/strings.h"

/* Fills an empty list with NAME=value. `passed`, unless NULL, has the user's additions, as NAME or NAME=value. */
void environment_build(struct strings *environment, const char *home, const struct strings *passed);
