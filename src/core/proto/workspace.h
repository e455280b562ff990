/* The shape of a workspace: its work tree, and the git directories that lie outside it. */
#pragma once

#include "core/proto/change.h"
#include "core/proto/fields.h"

enum { WORKSPACE_MAX_ROOTS = 3 };
/* The largest file that is read or written whole. */
#define WORKSPACE_MAX_FILE MIB(16)

struct root {
    const char *path;   /* absolute, with no link in it */
    const char *prefix; /* "" for the work tree; ".git" or ".git/worktrees/NAME" for a git directory outside it */
    int fd;
    int layer; /* 0, or in a view of the work tree the open layer of a draft */
};

/* Found once at the start, without a git library and without believing what the repository says of itself: a git
 * directory outside the work tree counts only if it points back. */
struct layout {
    struct root roots[WORKSPACE_MAX_ROOTS]; /* the work tree first */
    size_t root_count;
    const char *start; /* the starting folder, relative to the work tree; "" if they are the same */
    bool repository;
};
