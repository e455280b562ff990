/* Decides which of the git reader's findings the model may see. It handles names and ids, never a file's content: the
 * reader is afterwards asked for the patch of the chosen names alone. */
#pragma once

#include "sandbox/tree/state.h"

/* The part of the workspace that a tool was asked about. The reader's names start at `prefix`. */
struct git_scope {
    struct tree *tree;
    char *prefix;     /* the folder of a submodule or nested repository, with its slash; "" for the workspace's own */
    const char *path; /* below that; "" for all of it */
};

/* What the reader said, in the forms of `git diff --raw -z` and `git ls-files --stage -z`. */
struct git_findings {
    struct view changes;        /* the whole comparison, so that both ends of a rename are known */
    struct view staged;         /* from HEAD to the index */
    struct view blobs;          /* the index */
    const struct map *filtered; /* the names whose difference only a filter could tell */
    bool uses_work_tree;        /* as the new side, or as a copy of what is staged */
};

struct git_choice {
    struct strings names;
    size_t withheld;
    size_t surplus; /* changes beyond the most that one patch shows */
};

struct git_status_count {
    size_t entries;
    size_t withheld; /* of those, the ones that were left out, or told in part */
};

/* Chooses the changes in `scope`, other than the filtered ones. One is withheld if either name may not be read, or if
 * either content is also that of such a name, or of its other name in a rename, in the comparison, the index or HEAD.
 */
void git_choose_changes(struct git_choice *choice, const struct git_scope *scope, const struct git_findings *findings);
/* Appends a line for the branch and for each readable entry, and counts the entries. */
struct git_status_count git_filter_status(struct buf *out, const struct git_scope *scope, struct view status);
bool git_scope_may_read(const struct git_scope *scope, struct view name);
/* How many of the keys are at or below the scope's path, and not readable. */
size_t git_scope_count_withheld(const struct git_scope *scope, const struct map *names);
/* Whether a name is readable, and at or below the scope's path. */
bool git_scope_shows(const struct git_scope *scope, struct view name);
/* Appends a name as the workspace knows it, kept to one line. */
void git_scope_append_name(struct buf *out, const struct git_scope *scope, struct view name);
