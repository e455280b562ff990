#include "sandbox/tree/git/git_tools.h"

const bool git_tools_have_reader = false;
