/* What a history of prompts keeps. The gate's file and the screen's copy follow the same rule. */
#pragma once

#include "core/base/strings.h"

/* Makes `prompt` the newest, once, and drops the oldest beyond 500. False, with no change, if it is over 16 KiB. */
bool prompts_remember(struct strings *prompts, struct view prompt);
