/* Commits in words, read from a repository's objects and from those that have yet to land. */
#pragma once

#include "core/base/buf.h"

#include <git2.h>

enum { SHORT_ID = 7 };

/* A repository of objects alone, or NULL. `pending` may be "". */
git_repository *commits_open(const char *common, const char *pending);
/* A line, starting with `sign`, for each of the newest few commits that `tip` has and `base` lacks. Both are ids in
 * hexadecimal. With an empty `base`, the tip alone. */
void commits_list(struct buf *out, git_repository *objects, char sign, const char *tip, const char *base);
/* Outside text, cut short and kept to one line. */
void line_append(struct buf *out, struct view text);
