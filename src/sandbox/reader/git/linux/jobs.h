/* The questions that holdfast-git answers by itself or with libgit2. docs/protocol.md gives each one's fields and
 * answer. */
#pragma once

#include "core/base/strings.h"
#include "sandbox/reader/git/question.h"

/* The work tree is also the current folder. */
struct query {
    const char *git_directory;
    const char *work_tree;
    struct view fields;
};

/* False if the repository cannot be read this way, or would be read falsely. */
typedef bool job_answer(struct buf *out, const struct query *query);

job_answer tracked_answer, refreshed_answer, pending_answer;
