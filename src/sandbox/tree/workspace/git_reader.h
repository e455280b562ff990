/* Asks holdfast-git about the repository. proto/workspace.h has the contracts. */
#pragma once

#include "core/proto/workspace.h"

MUST_USE bool workspace_ask_git(struct workspace *workspace, struct buf *answer, const struct git_question *question,
                                struct error *err);
struct git_reader *git_reader_start(struct workspace *workspace, struct loop *loop, const struct git_question *question,
                                    git_answered *done, void *context, struct error *err);
void git_reader_cancel(struct git_reader *reader);
uint64_t workspace_index_stamp(const struct workspace *workspace);
