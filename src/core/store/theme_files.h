/* The installed themes and the user's own, as text for a client that cannot open files. It alone parses them. */
#pragma once

#include "core/store/config.h"
#include "core/store/folders.h"

/* Sets `hello`'s `themes`, a list of `name`, `path`, and `text` or `error`; and its `theme`, which is `wanted`, or if
 * that is NULL the config's. A user's theme replaces an installed one of the same name. */
void theme_files_offer(cJSON *hello, const struct folders *folders, const struct config *config, const char *wanted);
