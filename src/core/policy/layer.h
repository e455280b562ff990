/* One policy file, parsed. Private to this folder. */
#pragma once

#include "core/policy/expressions.h"
#include "core/policy/glob.h"
#include "core/policy/policy.h"

/* An absent `allow` sets no limit and an empty one allows nothing, hence each `…_listed`. */
struct layer {
    char *name;
    char *path;
    char *base;
    struct digest digest;

    unsigned modes; /* one bit for each enum mode */
    enum network network;
    struct strings tools_allow;
    struct strings tools_deny;
    struct expressions commands_allow;
    struct expressions commands_deny;
    struct globs paths_allow;
    struct globs paths_deny;
    struct globs paths_read_only;
    bool modes_listed;
    bool tools_listed;
    bool commands_listed;
    bool commands_default_deny;
    bool paths_listed;
};

struct policy {
    struct layer *layers;
    size_t count;
};

/* Free `layer` whatever the outcome. An error gives the line and the cause. */
MUST_USE bool layer_parse(struct layer *layer, const struct layer_source *source, struct error *err);
void layer_free(struct layer *layer);
