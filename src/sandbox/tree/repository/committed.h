/* Finds what files were before some commits changed them, so that a merge can have that as its base. */
#pragma once

#include "core/base/map.h"
#include "core/proto/change.h"
#include "sandbox/tree/repository/carrier.h"

struct committed_search {
    const struct map *names; /* the keys are the names in the workspace that matter */
    /* `text` is the content of a `before` that is a file small enough to merge. Both may be changed. */
    void (*found)(void *context, const char *name, struct node *before, struct buf *text);
    void *context;
};

/* Looks at the files that differ between the HEAD of the question's `base` and that of its `draft`. It sets the purpose
 * and `real`. What git cannot read is not found. */
void committed_compare(struct workspace *workspace, struct carrier_question question,
                       const struct committed_search *search);
/* Git stores LF where it may write CRLF. Gives what was found the line ends of `file`, a later version in the work
 * tree. */
void committed_match_line_ends(struct node *before, struct buf *text, struct view file);
