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
/* The file's validated JSON alone, with the same errors. The caller owns `*json`. */
MUST_USE bool config_read(cJSON **json, const char *path, struct error *err);
void config_free(struct config *config);
/* The entries of `mcpServers` are checked later. This puts the file, line and name before a complaint about one. */
void config_blame_server(const struct config *config, const char *name, struct error *err);
/* A path as the file gives it, made absolute: `~` is the home folder, and a relative one starts at the file's folder.
 * The caller frees it. */
NEVER_NULL char *config_expand_path(const struct config *config, const char *path);
