/* The orders behind git_status, git_diff and git_log. Each puts a series of questions to the confined reader on the
 * loop, and words what the rules let the model see of the answers. */
#pragma once

#include "sandbox/tree/state.h"

extern const struct service_entry git_tools_orders[];
/* Whether holdfast-git is built for this platform. */
extern const bool git_tools_have_reader;
