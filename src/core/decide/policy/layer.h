/* A layer is one policy file, parsed. Only this folder and the parser in core/store/policy use this struct. */
#pragma once

#include "core/decide/policy/expressions.h"
#include "core/decide/policy/glob.h"
#include "core/decide/policy/host_patterns.h"
#include "core/decide/policy/policy.h"

/* An absent `allow` sets no limit and an empty one allows nothing, hence each `…_listed`. */
struct layer {
    char *name;
    char *path;
    char *base;

    /* These are set only in the process that parsed the file. */
    struct buf bytes;
    struct policy_sink *sinks;
    size_t sink_count;
    struct strings sink_texts; /* owns all that the sinks point to */

    struct strings tools_allow;
    struct strings tools_deny;
    struct expressions commands_allow;
    struct expressions commands_deny;
    struct globs paths_allow;
    struct globs paths_deny;
    struct globs paths_read_only;
    struct strings providers_allow; /* names, and origins as url_write_origin spells them */
    struct strings models_allow;
    struct strings mcp_allow;
    struct host_patterns hosts_allow;
    struct host_patterns hosts_deny;

    /* From here on it holds no pointer. compiled.c lists the members above. */
    struct digest digest;
    unsigned modes; /* one bit for each enum mode */
    enum network network;
    enum sandbox_tier sandbox_at_least;
    enum mode unattended_mode;
    double limits[LIMIT_COUNT]; /* 0: none */
    bool audit_listed;
    bool audit_full;
    bool providers_listed;
    bool models_listed;
    bool mcp_listed;
    bool hosts_listed;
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

void layer_free(struct layer *layer);
/* `audit` counts only in the machine and user layers: a repository must not send a person's log anywhere. */
bool layer_governs_audit(const struct layer *layer);
