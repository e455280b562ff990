/* Reading one file: whole, or a window and the tail of one that is too large, in flat memory. */
#pragma once

#include "sandbox/tree/workspace/roots.h"

struct reading {
    struct buf bytes;
    struct node node;    /* it has a digest only if `bytes` is the whole file */
    uint64_t first_line; /* the line, from 1, that `bytes` starts with */
    size_t gap_at;       /* in a file too large to read whole: the offset in `bytes` at which its tail begins */
};

/* A regular file, or a link's target. `from_line` matters only beyond WORKSPACE_MAX_FILE, where the result is a
 * window from that line and the file's tail. A file that is a hard link to one that `rules` keep from being read
 * is ERROR_DENIED. `reading` starts zeroed. The caller frees its bytes, after a failure too. */
MUST_USE bool workspace_read(struct workspace *workspace, struct reading *reading, const struct place *place,
                             uint64_t from_line, const struct path_rules *rules, struct error *err);
