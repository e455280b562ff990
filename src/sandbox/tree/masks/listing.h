/* A remembered listing of the workspace, with each path's class. Reading and classifying are the costly part, so a
 * folder is read again only when its change time has moved. No link is followed. */
#pragma once

#include "core/decide/policy/paths.h"
#include "core/proto/workspace.h"

/* Enough of a file's status to tell that it changed. */
struct stamp {
    uint64_t device;
    uint64_t inode;
    uint64_t size;
    int64_t changed_ns;
    unsigned mode; /* with the type */
    bool linked;   /* it has another name somewhere */
    bool owned;    /* by this user */
};

struct entry {
    char *name; /* the last component */
    struct stamp stamp;
    enum path_class class;
    bool settled;           /* a folder that was read long enough after its last change for the next one to show */
    bool opaque;            /* a folder that cannot be read, or lies too deep: it could hold anything */
    struct entry *children; /* sorted */
    size_t child_count;
};

/* Zero is valid. A root that lies within another has no children. */
struct listing {
    struct entry roots[WORKSPACE_MAX_ROOTS];
    struct workspace *workspace; /* unless NULL, it learns what git tracks when a class depends on that */
    size_t folders_read;         /* by the last refresh */
};

enum refresh {
    REFRESH_NAMES,  /* the stamps of files may be old, but for their identity and type */
    REFRESH_STAMPS, /* looks at every file */
};

void listing_free(struct listing *listing);
void listing_free_children(struct entry *entry);
/* `rules` must say the same at each call. */
MUST_USE bool listing_refresh(struct listing *listing, const struct layout *layout, const struct path_rules *rules,
                              enum refresh refresh, struct error *err);
/* A folder's child, or NULL. `folder` may be NULL. */
struct entry *listing_find(const struct entry *folder, const char *name);
/* Appends a component to a name that may be empty, and returns the length to truncate to afterwards. */
size_t listing_descend(struct buf *name, const char *component);
