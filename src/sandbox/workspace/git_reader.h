/* Asks holdfast-git about the repository. proto/workspace.h has the contracts. */
#pragma once

#include "core/proto/workspace.h"

MUST_USE bool workspace_ask_git(struct workspace *workspace, struct buf *answer, const char *job, struct error *err);
uint64_t workspace_index_stamp(const struct workspace *workspace);
