/* Questions for holdfast-git, the confined reader of repositories. docs/protocol.md lists the jobs. */
#pragma once

#include "core/proto/fields.h"

#define GIT_MAX_MESSAGE MIB(128)

struct git_question {
    const char *job;
    struct view input;   /* fields */
    const char *objects; /* a further folder of objects that the reader may read, or NULL */
    /* The targets and sources of view_order.h, for a question about a draft. It then has no `objects`. */
    struct view mounts;
    int limit_ms; /* how long workspace_ask_git waits; 0 for a few seconds */
};

/* `remarks` is what the reader or git wrote to standard error, which can quote any file. `failure` is NULL on success.
 */
typedef void git_answered(void *context, struct view answer, struct view remarks, const struct error *failure);
