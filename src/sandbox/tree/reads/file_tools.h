/* The orders behind read_file, list_files and search_text, and the list of names that the screen completes from. */
#pragma once

#include "sandbox/tree/state.h"

extern const struct service_entry file_tools_orders[];
