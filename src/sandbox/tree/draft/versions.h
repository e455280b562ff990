/* The versions that a source path of a draft has had, and merges between them. Each is found by its digest. */
#pragma once

#include "sandbox/tree/draft/drafting.h"
#include "sandbox/tree/draft/history.h"

/* Where the versions of one path are sought. */
struct versions {
    struct tree *tree;
    const struct history *history;
    const char *name;
};

/* Zero is valid, and stands for nothing. */
struct version {
    struct node node;
    struct buf text; /* of a file or a link, once it is loaded */
    bool loaded;
};

#define AUTO_VERSION CLEANUP(version_free)

void version_free(struct version *version);
/* Makes it stand for `node`, not yet loaded. */
void version_set(struct version *version, const struct node *node);
/* False if no copy is left, or it is larger than DRAFT_MAX_MERGED. What has no content always loads. */
MUST_USE bool version_load(struct version *version, const struct versions *versions);
/* Makes the change from `from` to `to` in `version` too. After a conflict it is as it was. */
MUST_USE bool version_follow(struct version *version, const struct versions *versions, struct version *from,
                             struct version *to);
