/* Turns a generation's work into changes to the real git directories' files, for an ordinary landing. They are derived
 * from the directories as they are at that moment, under git's own locks. */
#pragma once

#include "sandbox/tree/repository/effects.h"
#include "sandbox/tree/repository/git_locks.h"

struct delivery_site {
    struct site site;
    struct git_locks locks;
    char *folder;
    bool stages; /* it replaces the index */
};

/* Zero is valid. */
struct delivery {
    struct changes changes;
    struct delivery_site *sites;
    size_t count;
    struct strings notes;
};

/* Releases the locks, and removes what was derived. */
void delivery_free(struct delivery *delivery);
/* Works in `folder`. ERROR_STALE if the person's git is at work, or has changed so much that the result would hold
 * something that `judged` does not. Free `delivery` whatever the result. */
MUST_USE bool delivery_prepare(struct delivery *delivery, struct tree *tree, const struct generation *generation,
                               const struct git_effects *judged, const char *folder, struct error *err);
/* Once the changes have landed: has each new index note the files' times and inodes, as git's own commands would. */
void delivery_refresh(const struct delivery *delivery, struct tree *tree);
