/* A resumable pass over a folder, in byte order of names, that follows no link and enters only what it is told to. */
#pragma once

#include "core/base/buf.h"
#include "core/proto/change.h"

/* Each level holds a descriptor. */
enum { TREE_MAX_DEPTH = 100 };

struct tree_level;

/* A zeroed tree is valid and has no entries. */
struct tree {
    struct tree_level *levels;
    size_t depth;
    struct buf name;
};

/* Lent until the next call of tree_next. FIFOs, sockets and devices are passed over. */
struct tree_entry {
    int folder;
    const char *leaf;
    const char *name; /* the name given to tree_start, then the path from there */
    enum node_kind kind;
};

void tree_release(struct tree *tree);
/* These two set errno on failure. A tree that has ended can be started again. */
MUST_USE bool tree_start(struct tree *tree, int root, const char *relative, const char *name);
/* Makes the entries of the folder that tree_next has just given come next. */
MUST_USE bool tree_enter(struct tree *tree, const struct tree_entry *entry);
bool tree_next(struct tree *tree, struct tree_entry *entry);
/* The descriptor of the folder that was entered last. */
int tree_folder(const struct tree *tree);
