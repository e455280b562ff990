/* The questions that holdfast-git answers. docs/protocol.md gives each one's fields and answer. */
#pragma once

#include "core/base/strings.h"
#include "core/proto/git.h"

/* The work tree is also the current folder. */
struct query {
    const char *git_directory;
    const char *work_tree;
    struct view fields;
};

/* False if the repository cannot be read this way, or would be read falsely. */
typedef bool job_answer(struct buf *out, const struct query *query);
/* Adds the arguments with which git gives the same answer. */
typedef void job_fallback(struct strings *arguments, const struct query *query);

job_answer tracked_answer, ignored_answer, refreshed_answer, pending_answer;
job_answer status_answer, blobs_answer, changes_answer, patch_answer, log_answer;
job_fallback tracked_fallback, status_fallback, blobs_fallback, changes_fallback, patch_fallback, log_fallback;

static inline void words_add(struct strings *list, const char *words)
{
    struct view rest = view_of(words);
    for (struct view word; view_split(&rest, ' ', &word);)
        strings_take(list, view_copy(word));
}
