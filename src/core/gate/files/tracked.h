/* Which files git tracks, and so which of those on the `hide` list are hidden. The names are learnt once, at first
 * need, and never after the model could have added one. Whatever goes wrong, a file counts as untracked. */
#pragma once

#include "core/base/map.h"
#include "core/base/strings.h"

struct run;

/* Zero is valid. */
struct gate_tracked {
    bool settled;
    bool pinned;
    uint64_t stamp; /* of the index, when it was pinned */
    struct map names;
    bool failed;
    struct error failure;
};

/* Gives the gate's path rules the config's `hide` list and a way to ask. Reads nothing. */
void tracked_attach(struct run *run);
void tracked_free(struct gate_tracked *tracked);

/* Before any command: names are no longer learnt from an index that differs from the present one. */
void tracked_pin(struct run *run);
/* Before anything that may write to a git directory: learns the names now. */
void tracked_settle(struct run *run);
