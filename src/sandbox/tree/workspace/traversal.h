/* A resumable pass over a folder, in byte order of names, that follows no link and enters only what it is told to. */
#pragma once

#include "core/base/buf.h"
#include "core/proto/change.h"
#include "sandbox/tree/workspace/stack.h"

/* Each level holds a descriptor or two. */
enum { TRAVERSAL_MAX_DEPTH = 100 };

struct traversal_level;

/* A zeroed tree is valid and has no entries. */
struct traversal {
    struct traversal_level *levels;
    size_t depth;
    struct buf name;
};

/* Lent until the next call of traversal_next. FIFOs, sockets and devices are passed over. */
struct traversal_entry {
    int folder;
    const char *leaf;
    const char *name; /* the name given to traversal_start, then the path from there */
    enum node_kind kind;
};

void traversal_release(struct traversal *tree);
/* These two set errno on failure. A tree that has ended can be started again. */
MUST_USE bool traversal_start(struct traversal *tree, const struct root *root, const char *relative, const char *name);
/* Makes the entries of the folder that traversal_next has just given come next. */
MUST_USE bool traversal_enter(struct traversal *tree, const struct traversal_entry *entry);
bool traversal_next(struct traversal *tree, struct traversal_entry *entry);
/* Lends the folder that was entered last. */
const struct stack *traversal_folder(const struct traversal *tree);
