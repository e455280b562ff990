/* A sandbox's environment: an allow-list, with pagers, editors and prompts neutralised. */
#pragma once

#include "core/base/strings.h"

/* Fills an empty list with NAME=value. `passed`, unless NULL, names further variables to inherit. */
void environment_build(struct strings *environment, const char *home, const struct strings *passed);
