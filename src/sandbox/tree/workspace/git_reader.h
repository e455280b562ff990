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
/* The git directory that the reader is given. The caller frees it. */
NEVER_NULL char *git_reader_directory(const struct layout *layout);
/* Appends those of this process's variables that tell git where the person's config is. */
void git_reader_list_variables(struct strings *variables);
/* A number that changes when git's index does. */
uint64_t workspace_index_stamp(const struct workspace *workspace);
