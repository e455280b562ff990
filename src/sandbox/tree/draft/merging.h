/* Decides what becomes of one source path of a draft whose real file is no longer its base. */
#pragma once

#include "sandbox/tree/draft/drafting.h"

/* A revision in the making, with the content that its items lend. */
struct merging {
    struct tree *tree;
    struct revision revision;
    struct map named; /* by its items */
    struct change **contents;
    size_t content_count;
    int64_t now_ns;
};

#define AUTO_MERGING CLEANUP(merging_free)

struct merging merging_new(struct tree *tree, const char *kind);
void merging_free(struct merging *merging);
/* `sides` are the base, the draft's text and the other. Without `markers` a conflict is a failure. */
MUST_USE bool merging_ask(struct buf *merged, struct tree *tree, const struct buf *const sides[3], bool markers);
/* Adds what brings `path` up to date with `real`. Returns NULL, or the words for a conflict. With `forcing` there is
 * none: the real file becomes the base, and text gets conflict markers. A change that the draft has let go of, or
 * merged, comes back as it was if the real file does, as after `git stash` and `git stash pop`. */
const char *merging_follow(struct merging *merging, const struct draft_path *path, const struct node *real,
                           bool forcing);
/* Before a step's change goes into the draft: what would come back at that path, with the change made to it too; or
 * NULL. The caller frees it. */
struct former *merging_carry_former(struct tree *tree, const struct change *change);
/* Takes a path out of the draft. If the draft has output, which may have been built from it, a copy of the real file
 * stays with the present time, so that the next build does not take that output for fresh. */
void merging_withdraw(struct merging *merging, const struct draft_path *path);
/* The same, unless the draft also removes or replaces a folder above it. A removed one is then brought back. */
MUST_USE bool merging_withdraw_within(struct merging *merging, const struct draft_path *path, struct error *err);
