/* Asks holdfast-git about the repository. */
#pragma once

#include "sandbox/reader/git/question.h"
#include "sandbox/tree/workspace/roots.h"

struct git_reader;
struct loop;

/* Has a confined reader answer, and waits a few seconds at most. */
MUST_USE bool workspace_ask_git(struct workspace *workspace, struct buf *answer, const struct git_question *question,
                                struct error *err);
/* The same on the loop, with more patience. `done` is never called from within git_reader_start, nor after
 * git_reader_cancel, and the reader is freed when it returns. */
struct git_reader *git_reader_start(struct workspace *workspace, struct loop *loop, const struct git_question *question,
                                    git_answered *done, void *context, struct error *err);
void git_reader_cancel(struct git_reader *reader);
/* A number that changes when git's index does. */
uint64_t workspace_index_stamp(const struct workspace *workspace);
