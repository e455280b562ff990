/* Decides which of the git reader's findings the model may see. It handles names and ids, never a file's content: the
 * reader is afterwards asked for the patch of the chosen names alone. */
#pragma once

#include "core/gate/state.h"

/* What the reader said, in the forms of `git diff --raw -z` and `git ls-files --stage -z`. */
struct git_findings {
    struct view changes; /* the whole comparison, so that both ends of a rename are known */
    struct view staged;  /* from HEAD to the index */
    struct view blobs;   /* the index */
    bool from_disk;      /* the new side is the work tree */
};

struct git_choice {
    struct strings names;
    size_t withheld;
    size_t surplus; /* changes beyond the most that one patch shows */
};

/* Chooses the changes below `scope`. One is withheld if either name may not be read, or if either content is also that
 * of such a name, or of its other name in a rename, in the comparison, the index or HEAD. */
void git_choose_changes(struct git_choice *choice, struct gate *gate, const struct git_findings *findings,
                        const char *scope);
/* Appends a line for the branch and for each readable entry below `scope`. */
void git_filter_status(struct buf *out, struct gate *gate, struct view status, const char *scope);
