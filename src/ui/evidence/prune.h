/* Removes old runs' logs and salts, once the ledger says so. */
#pragma once

#include "core/store/folders.h"

/* One of the two. */
struct prune_choice {
    const char *before; /* YYYY-MM-DD, in UTC */
    size_t keep;
};

/* Appends the ids of the runs that it removed, even if it then fails. A live run stays. It reads the signing key. */
MUST_USE bool prune_runs(struct strings *removed, const struct folders *folders, const struct prune_choice *choice,
                         struct error *err);
