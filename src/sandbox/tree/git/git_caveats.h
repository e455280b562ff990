/* Where the git reader's answer may differ from that of the person's own git, and the words that tell the model so. */
#pragma once

#include "sandbox/tree/git/git_filter.h"

/* Zero is valid. The names are the reader's. */
struct git_caveats {
    struct map filtered;
    struct map unread;
    struct map dirty_submodules;
    struct map unsure_submodules;
    struct strings unapplied;
    bool replaced;
    bool complained; /* git wrote to its standard error */
};

void git_caveats_free(struct git_caveats *caveats);
/* Takes in the notes that follow git's text in an answer. One that stands in place of an answer is an error. */
MUST_USE bool git_caveats_add(struct git_caveats *caveats, const struct git_scope *scope, struct view notes,
                              struct view remarks, struct error *err);
/* Appends a line for each kind. True if one of them names something that has changed, or may have. */
bool git_caveats_write(struct buf *out, const struct git_caveats *caveats, const struct git_scope *scope);
