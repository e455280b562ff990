/* What one copy of a git directory says: its refs, its stash, its index and its other files. The draft's side is only a
 * list of claims, which are checked when its objects are imported. */
#pragma once

#include "sandbox/reader/git/carry/linux/plumbing.h"

#define SIDE_SYMBOLIC "ref: "
/* Ends the value of an index entry that `git add -N` made. */
#define SIDE_INTENT "intent\n"

struct side {
    struct plumbing git;
    const char *common;
    const char *own;
    char *directory;
    struct map refs;      /* texts: an id, or SIDE_SYMBOLIC and a name. It has HEAD, and lacks the stash */
    struct map elsewhere; /* the branches that another work tree has checked out */
    char *commit;         /* of HEAD; "" before the first */
    struct strings stash; /* an id, a space and the message, oldest first */
    struct map files;     /* texts: the SHA-256 of each file that is no ref, index or config, by its name in `common` */

    /* From side_read_index and side_read_tree. These are texts by path, with a line "MODE ID STAGE" for each stage. */
    struct map index;
    struct map tree;
    struct map skipped; /* the paths with the skip-worktree bit */
    struct map assumed; /* those with the assume-unchanged bit */
};

/* `git`, `common` and `own` are lent. Nothing is read yet. */
void side_open(struct side *side, const struct plumbing *git, const char *common, const char *own);
void side_free(struct side *side);
MUST_USE bool side_read(struct side *side);
MUST_USE bool side_read_index(struct side *side);
/* The tree of `commit`. */
MUST_USE bool side_read_tree(struct side *side);

/* Whether a file or a ref of this name belongs to a merge, a rebase or the like in the side's own work tree. */
bool side_is_operation(const struct side *side, const char *name);
/* "merge", "rebase" or the like if one is under way, else NULL. */
const char *side_operation(const struct side *side);
/* Whether both have the same files and refs of such an operation. */
bool side_shares_operation(const struct side *left, const struct side *right);
/* Appends a line with `prefix` and the id of each ref and stash. */
void side_list_tips(struct buf *out, const struct side *side, const char *prefix);
