/* The user's config.json. It is the person's own word, so it may grant; nothing in a repository can. */
#pragma once

#include "core/base/json.h"

struct config {
    char *path;
    char *home;
    cJSON *json;              /* validated: every key is known and of its type. An empty object if there is no file */
    struct strings readable;  /* `readablePaths`, absolute, with ~ expanded */
    struct strings variables; /* `variables` */
    bool direct_sandbox;      /* `sandbox` */
    bool reduced_sandbox;     /* `sandbox` */
};

/* Copies `json`, which config_file.h has read and checked. */
void config_adopt(struct config *config, const char *config_folder, const char *home, const cJSON *json);
void config_free(struct config *config);
/* A path as the file gives it, made absolute: `~` is the home folder, and a relative one starts at the file's folder.
 * The caller frees it. */
NEVER_NULL char *config_expand_path(const struct config *config, const char *path);
