/* Reading one file: whole, or a window and the tail of one that is too large, in flat memory. */
#pragma once

#include "sandbox/tree/workspace/roots.h"

/* `reading` starts zeroed. The caller frees its bytes, after a failure too. */
MUST_USE bool workspace_read(struct workspace *workspace, struct reading *reading, const struct place *place,
                             uint64_t from_line, const struct path_rules *rules, struct error *err);
