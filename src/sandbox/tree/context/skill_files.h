/* SKILL.md's front matter, and the files of the user's own skills. */
#pragma once

#include "core/base/strings.h"

enum { SKILL_SHELF_COUNT = 2 };
/* The folders that hold skills, relative to the home folder or to the workspace. */
extern const char *const skill_shelves[SKILL_SHELF_COUNT];

/* Checks the front matter against the folder's `name`, and appends the description as one line. Other keys, such as
 * `allowed-tools`, are skipped unread. */
MUST_USE bool skill_describe(struct buf *out, const char *name, struct view text, struct error *err);

/* The real path of `file`, which the caller frees; NULL unless it lies within `folder`, itself a real path. */
char *skill_file_locate(const char *folder, const char *file, struct error *err);
