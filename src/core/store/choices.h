/* Saves a choice in the user's config.json. The file is read afresh, so all else that it holds stays. */
#pragma once

#include "core/base/json.h"

/* Makes an endpoint the default. Exactly one of `provider` and `base_url` is given. */
MUST_USE bool choices_save_endpoint(const char *path, const char *provider, const char *base_url, const char *model,
                                    struct error *err);
MUST_USE bool choices_save_theme(const char *path, const char *name, struct error *err);
/* Adds HOST or HOST:PORT to `hosts`. */
MUST_USE bool choices_save_host(const char *path, const char *host, struct error *err);
/* Sets a member of `mcpServers`, or removes it if `entry` is NULL. */
MUST_USE bool choices_save_server(const char *path, const char *name, const cJSON *entry, struct error *err);
