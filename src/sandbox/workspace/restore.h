/* What undo asks of the workspace besides landing. proto/workspace.h has the contracts. */
#pragma once

#include "core/proto/workspace.h"

MUST_USE bool workspace_entries(struct workspace *workspace, struct strings *names, const struct place *place,
                                struct error *err);
MUST_USE bool workspace_merge(struct workspace *workspace, struct buf *merged, const struct view texts[3],
                              const char *scratch, struct error *err);
