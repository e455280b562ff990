/* Git's file packed-refs, for two jobs that would otherwise take a file or a process for each ref. */
#pragma once

#include "core/base/buf.h"
#include "core/base/map.h"

/* Appends `text` without the refs whose names are keys of `names`, and says whether it had any. */
bool packed_refs_omit(struct buf *out, struct view text, const struct map *names);
/* Appends `text` with each ref in `ids`, whose values are strings. The result is unsorted, and says so to git. */
void packed_refs_merge(struct buf *out, struct view text, const struct map *ids);
