/* The user's config.json. It is the person's own word, so it may grant; nothing in a repository can. */
#pragma once

#include "core/base/json.h"
#include "core/decide/policy/glob.h"

struct config {
    char *path;
    char *home;
    cJSON *json;              /* validated: every key is known and of its type. An empty object if there is no file */
    struct strings readable;  /* `readablePaths`, absolute, with ~ expanded */
    struct strings variables; /* `variables` */
    struct globs hide;        /* `hide`; empty if it is not given */
    bool direct_sandbox;      /* `sandbox` */
    bool reduced_sandbox;     /* `sandbox` */
};

/* An invalid file is ERROR_USAGE, with file, line and cause. */
MUST_USE bool config_load(struct config *config, const char *config_folder, const char *home, struct error *err);
void config_free(struct config *config);
/* The entries of `mcpServers` are checked later. This puts the file, line and name before a complaint about one. */
void config_blame_server(const struct config *config, const char *name, struct error *err);
/* A path as the file gives it, made absolute: `~` is the home folder, and a relative one starts at the file's folder.
 * The caller frees it. */
NEVER_NULL char *config_expand_path(const struct config *config, const char *path);
/* Makes an endpoint the default, in the file and in `config`, and keeps all else that the file holds. Exactly one of
 * `provider` and `base_url` is given. */
MUST_USE bool config_save_endpoint(struct config *config, const char *provider, const char *base_url, const char *model,
                                   struct error *err);
MUST_USE bool config_save_theme(const struct config *config, const char *name, struct error *err);
/* Sets a member of `mcpServers` in the file alone, or removes it if `entry` is NULL. */
MUST_USE bool config_save_server(const struct config *config, const char *name, const cJSON *entry, struct error *err);
/* Adds HOST or HOST:PORT to `hosts`, in the file and in `config`. */
MUST_USE bool config_save_host(struct config *config, const char *host, struct error *err);
