/* Finds the files that were modified after a given time. */
#pragma once

#include "sandbox/tree/workspace/roots.h"

/* Appends a change for each file of the work tree, outside git directories, that was modified after `since_ns`.
 * Only its place and `before.modified_ns` are set. Returns whether the tree holds a makefile. */
bool workspace_list_newer(struct workspace *workspace, struct changes *files, int64_t since_ns);
