/* Finds the top of the git work tree that holds a folder, which is the root of its workspace. */
#pragma once

#include "core/base/error.h"

/* `*start` is the real path of `folder`, and `*top` is NULL if no work tree holds it. The caller frees both. */
MUST_USE bool work_tree_find(char **start, char **top, const char *folder, struct error *err);
