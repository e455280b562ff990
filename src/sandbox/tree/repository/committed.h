/* Finds what files were before some commits changed them, so that a merge can have that as its base. */
#pragma once

#include "core/base/map.h"
#include "core/proto/change.h"
#include "sandbox/tree/repository/carrier.h"

/* A file before and after the commits, as git stores it. A pointer of Git LFS stands for its content. */
struct committed_file {
    struct committed_side {
        struct node node;
        struct buf text; /* the content of a file that is small enough to merge */
    } before, after;
};

struct committed_search {
    const struct map *names; /* the keys are the names in the workspace that matter */
    void (*found)(void *context, const char *name, struct committed_file *file);
    void *context;
};

/* Looks at the files that differ between the HEAD of the question's `base` and that of its `draft`. It sets the purpose
 * and `real`. What git cannot read is not found. */
void committed_compare(struct workspace *workspace, struct carrier_question question,
                       const struct committed_search *search);
/* Git stores LF where it may write CRLF. Gives what was found the line ends of `written`, a later version in the work
 * tree. */
void committed_match_line_ends(struct committed_file *file, struct view written);
