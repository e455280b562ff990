/* What a direct command changed, from the workspace's stamps before and after it. It cannot tell the command's changes
 * from others made meanwhile. Folders count only through what they hold. No I/O. */
#pragma once

#include "sandbox/tree/masks/listing.h"

/* Zero is valid. */
struct snapshot {
    struct entry roots[WORKSPACE_MAX_ROOTS];
};

void snapshot_free(struct snapshot *snapshot);
void snapshot_take(struct snapshot *snapshot, const struct listing *listing);
/* Appends, in order of name, without digests or content. */
void snapshot_compare(struct changes *changes, const struct snapshot *before, const struct listing *after,
                      const struct layout *layout);
