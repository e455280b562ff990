/* What git makes of changes that have not landed. Ask before they land: the real tree is the "before". Git's files are
 * parsed in the confined reader, for a few seconds at most, and whatever goes wrong gives the answer that asks. */
#pragma once

#include "core/proto/change.h"

struct tree;

/* Whether the change is to the repository's own git directories. */
bool git_owns(const struct change *change);
/* Whether the change replaces git's index with one that differs only in what it remembers of files' times and inodes.
 * Drop such a change, since its caches are unchecked. It costs nothing for any other path. */
bool git_index_is_refreshed(struct tree *tree, const struct change *change);

/* Appends lines that say what the changes do to the repository, or nothing if they leave it alone:
 *     branch main: 1a2b3c4 -> 5d6e7f8
 *       + 5d6e7f8 Fix the parser
 *     staged: src/parser.c
 * It is outside text, capped and not yet masked. After a failure, show the files themselves. */
MUST_USE bool git_describe_changes(struct buf *text, struct tree *tree, const struct changes *changes,
                                   struct error *err);
