/* Reads and checks the user's config.json. */
#pragma once

#include "core/decide/policy/glob.h"
#include "core/store/config.h"

/* An invalid file is ERROR_USAGE, with file, line and cause. */
MUST_USE bool config_load(struct config *config, const char *config_folder, const char *home, struct error *err);
/* The file's validated JSON alone, with the same errors. The caller owns `*json`. */
MUST_USE bool config_read(cJSON **json, const char *path, struct error *err);
/* The entries of `mcpServers` are checked later. This puts the file, line and name before a complaint about one. */
void config_blame_server(const struct config *config, const char *name, struct error *err);
/* Appends the patterns of `hide`. */
MUST_USE bool config_compile_hide(struct globs *hide, const struct config *config, struct error *err);
