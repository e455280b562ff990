/* From changes to steps: checks that every place still holds what was seen, and orders the work. It changes nothing. */
#pragma once

#include "sandbox/tree/workspace/holders.h"
#include "sandbox/tree/workspace/roots.h"
#include "sandbox/tree/workspace/steps.h"

struct scheduled {
    const struct change *change;
    const struct root *root;
    struct stat seen;
    enum writers writers;
    bool stays;       /* the file is given a time or a mode where it is */
    bool mounted;     /* what stands there is bind-mounted somewhere */
    bool refill;      /* its inode may have to stay: see refill.h */
    size_t departure; /* the step that takes the old content away, or NOT_FOUND */
    size_t arrival;   /* the step that brings the new file, link or folder, or NOT_FOUND */
    /* What is renamed with a folder neither departs nor arrives in the sense above. See pairing.h. */
    struct scheduled *target; /* the item under whose name the old file, link or folder goes on, or NULL */
    struct scheduled *origin; /* the reverse */
    struct scheduled *leader; /* with `origin`: the outermost folder of that rename, which may be this item */
    size_t renaming;          /* of a leader and its origin: the step that moves the folder */
};

/* Appends to `steps`, whose token is set. `items` has room for each change, and is filled parents first. */
MUST_USE bool schedule_changes(struct steps *steps, struct scheduled *items, const struct workspace *workspace,
                               const struct changes *changes, struct error *err);
