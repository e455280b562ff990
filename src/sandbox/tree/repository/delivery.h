/* Turns a generation's work into changes to the real git directories' files, for an ordinary landing. They are derived
 * from the directories as they are at that moment, and git's own locks keep those so until the landing is over. */
#pragma once

#include "sandbox/tree/repository/effects.h"
#include "sandbox/tree/repository/git_locks.h"

struct delivery_site {
    struct generation_entry *entry; /* lent */
    struct git_locks locks;
    bool stages; /* it replaces the index */
};

/* Zero is valid. */
struct delivery {
    struct changes changes;
    struct delivery_site *sites;
    size_t count;
};

void delivery_free(struct delivery *delivery);
/* ERROR_STALE if the person's git is at work, or has changed so much that the result would hold something that `judged`
 * does not. Call delivery_finish whatever the result, before the generation changes. */
MUST_USE bool delivery_prepare(struct delivery *delivery, struct tree *tree, struct generation *generation,
                               const struct git_effects *judged, struct error *err);
/* Releases the locks. If the changes have `landed`, each new index first notes the files' times and inodes, as it would
 * after git's own commands, and `remarks` gets sentences about what landed otherwise than it was shown. */
void delivery_finish(struct delivery *delivery, struct tree *tree, struct generation *generation, bool landed,
                     struct strings *remarks);
