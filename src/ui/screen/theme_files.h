/* Reads the installed themes and the user's own, before the screen confines itself and parses them. */
#pragma once

#include "core/base/json.h"

/* A new list of `name`, `path`, and `text` or `error`. A user's theme replaces an installed one of the same name. */
NEVER_NULL cJSON *theme_files_load(const char *data_folder, const char *config_folder);
