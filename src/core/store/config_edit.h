/* Changes one setting in the user's config.json, and keeps all else that the file holds. */
#pragma once

#include "core/store/config.h"

/* Makes an endpoint the default, in the file and in `config`, and keeps all else that the file holds. Exactly one of
 * `provider` and `base_url` is given. */
MUST_USE bool config_save_endpoint(struct config *config, const char *provider, const char *base_url, const char *model,
                                   struct error *err);
MUST_USE bool config_save_theme(const struct config *config, const char *name, struct error *err);
/* Sets a member of `mcpServers` in the file alone, or removes it if `entry` is NULL. */
MUST_USE bool config_save_server(const struct config *config, const char *name, const cJSON *entry, struct error *err);
/* Adds HOST or HOST:PORT to `hosts`, in the file and in `config`. */
MUST_USE bool config_save_host(struct config *config, const char *host, struct error *err);
