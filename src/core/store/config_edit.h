/* Changes one setting in the user's config.json, and keeps all else that the file holds. */
#pragma once

#include "core/store/config.h"

/* Replaces the file. It refuses content that would be invalid. */
MUST_USE bool config_edit_write(const char *path, const cJSON *json, struct error *err);
/* Sets a member of `mcpServers` in the file alone, or removes it if `entry` is NULL. */
MUST_USE bool config_save_server(const struct config *config, const char *name, const cJSON *entry, struct error *err);
