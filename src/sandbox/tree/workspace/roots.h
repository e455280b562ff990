/* Opens a workspace: finds its work tree and its git directories. All access in this folder is relative to a root's
 * descriptor and follows no link, so a link that is swapped in after the gate's decision leads nowhere. */
#pragma once

#include "core/proto/workspace.h"
#include "sandbox/tree/workspace/tracked.h"

struct workspace {
    struct layout layout;
    char *helpers;
    const char *git_on_path; /* see git_program.h; NULL if there is none */
    unsigned umask;          /* as it was at the start */
    int deputy;              /* what deputy_start gave; 0 if this process can look for itself */
    struct strings owned;    /* the text that `layout` points to */
    struct tracked tracked;
    unsigned git_complaints; /* how often workspace_ask_git has failed with a cause that the reader itself gave */
    struct workspace *real;  /* NULL unless this is a view of that one through a draft; only `layout` is then its own */
};

/* `helpers` is the folder of holdfast-reader and holdfast-git. A missing folder is ERROR_USAGE. */
MUST_USE bool workspace_open(struct workspace **workspace, const char *folder, const char *helpers, struct error *err);
/* An empty workspace, whose layout the caller fills in. */
NEVER_NULL struct workspace *workspace_new(const char *helpers);
void workspace_use_helpers(struct workspace *workspace, const char *helpers);
/* Makes `view` show `real` through a draft's open `layer`, or as it is if that is 0. Both are lent. A view is only for
 * resolving, reading, examining and walking, and is not closed. */
void workspace_view(struct workspace *view, struct workspace *real, int layer);
/* The workspace itself, or the one that it is a view of. */
NEVER_NULL struct workspace *workspace_real(struct workspace *workspace);
void workspace_close(struct workspace *workspace);
const struct layout *workspace_layout(const struct workspace *workspace);

/* Either may be "". The caller frees the result. */
NEVER_NULL char *path_join(const char *folder, const char *name);
/* The length of the folder part of `path`, without its slash; 0 if there is none. */
size_t path_parent_length(struct view path);
/* What follows its last slash, or all of it. */
const char *path_leaf(const char *path);
