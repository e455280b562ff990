/* Notices a workspace that was moved or replaced during the run. Files are reached through the roots' descriptors,
 * which follow a folder when it is renamed, while commands are given its path. The two must not part. */
#pragma once

#include "sandbox/tree/workspace/roots.h"

/* ERROR_STALE once a root's path no longer leads to the folder that was opened. workspace_resolve and workspace_land
 * check too. */
MUST_USE bool workspace_check_unmoved(const struct workspace *workspace, struct error *err);
