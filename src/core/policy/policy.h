/* Policy: what may never happen. Each layer is judged by itself and every layer must agree, so none can widen another.
 * No I/O: src/core/store reads the files. */
#pragma once

#include "core/base/digest.h"
#include "core/base/json.h"
#include "core/proto/names.h"

struct policy;

/* Why something is refused or restricted. `layer` is lent by the policy, or is a constant. */
struct ruling {
    char rule[256];    /* such as "paths.deny: secrets/x" */
    const char *layer; /* "machine", "user", "repository" or "flag"; "built-in" for what no file can change */
};

struct layer_source {
    const char *name;  /* as in a ruling */
    const char *path;  /* for messages */
    const char *base;  /* the folder, relative to the work tree, from which its paths are matched; "" for the top */
    struct view bytes; /* as saved, in whatever encoding */
};

/* With no layers, it permits everything. */
NEVER_NULL struct policy *policy_new(void);
void policy_free(struct policy *policy);
/* An invalid layer is ERROR_DENIED, with file, line and cause. */
MUST_USE bool policy_add_layer(struct policy *policy, const struct layer_source *source, struct error *err);

/* Covers each layer's name, base and bytes, in order. */
struct digest policy_hash(const struct policy *policy);
/* A new list of {name, path, sha256}. */
NEVER_NULL cJSON *policy_describe_layers(const struct policy *policy);
/* Appends the path of each layer's file. */
void policy_list_files(struct strings *paths, const struct policy *policy);

/* Each fills `why` only when it refuses. */
MUST_USE bool policy_permits_mode(const struct policy *policy, enum mode mode, struct ruling *why);
MUST_USE bool policy_permits_tool(const struct policy *policy, const char *tool, struct ruling *why);
MUST_USE bool policy_permits_command(const struct policy *policy, const char *line, struct ruling *why);
MUST_USE bool policy_permits_network(const struct policy *policy, enum network needed, struct ruling *why);
/* The strictest of the layers'. */
enum network policy_network(const struct policy *policy);

/* Fills a ruling and returns false. */
PRINTF_LIKE(3, 4) bool ruling_set(struct ruling *why, const char *layer, const char *format, ...);
