/* Folds changes into a draft: turns them into one revision. */
#pragma once

#include "sandbox/tree/draft/drafting.h"

/* A revision in the making. The changes that are added to it are lent until it is committed. */
struct folding {
    struct tree *tree;
    struct revision revision;
    struct map positions; /* of each name's item */
    int64_t since_ns;     /* the real files were as the changes found them at this time */
    bool authored;        /* a file tool made the changes */
    bool left;            /* `auto` passes the output over */
    bool salvaged;        /* it passes over all that the changes touch */
    bool typed;           /* as in struct held */
};

#define AUTO_FOLDING CLEANUP(fold_free)

struct folding fold_new(struct tree *tree, const char *kind);
void fold_free(struct folding *folding);
/* Adds a change against the view, whose `unit` is known. A folder must come before what it holds. */
MUST_USE bool fold_add(struct folding *folding, const struct change *change, struct error *err);
/* Adds a change against the real tree that the layer has already. */
void fold_add_in_place(struct folding *folding, const struct change *change);
/* Makes a path part of the output whose name is the first `unit` bytes of its own. */
void fold_demote(struct folding *folding, const struct draft_path *path, size_t unit);
/* Unless something has been added for `name`, the manifest no longer holds it. The layer stays as it is. */
void fold_forget(struct folding *folding, const char *name);
