/* What the git reader is shown: the workspace as a command would find it, with the draft and the masks. The worker
 * cannot mount, so its deputy has `holdfast-sandbox view` do that for each question. */
#pragma once

#include "sandbox/tree/state.h"

/* Zero is valid. */
struct git_view {
    struct buf masked;           /* fields: the absolute paths that the reader may not read */
    struct buf mounts;           /* as in struct git_question; empty if the draft is */
    int hold;                    /* 0, or what drafting_hold gave */
    struct repository_view *git; /* or NULL */
};

/* Before the worker confines itself: tells the deputy, for good, what may be mounted and read. `writable` is all that
 * the worker will be able to change, and `needed` has the other files that the reader uses. */
void git_view_set_terms(const struct tree *tree, const struct strings *writable, const struct strings *needed);

/* For a draft that has been caught up. Close the view whatever the result. */
MUST_USE bool git_view_open(struct git_view *view, struct tree *tree, struct error *err);
/* Whether the folder of this name has a .git, be it the person's or only the draft's. "" is the work tree. */
bool git_view_holds_repository(const struct git_view *view, struct tree *tree, const char *folder);
void git_view_close(struct git_view *view);
