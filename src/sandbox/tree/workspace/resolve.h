/* Turns a path from outside into a place. Links are read and followed here, never by the kernel, so that the gate
 * judges the file that will really be touched. Nothing outside the roots is looked at. */
#pragma once

#include "sandbox/tree/workspace/roots.h"

/* `path` is absolute or relative to the work tree, and need not exist. Links that stay inside are resolved, the
 * last component's only if `follow`. A path that leaves every root is ERROR_DENIED. */
MUST_USE bool workspace_resolve(struct workspace *workspace, struct place *place, const char *path, bool follow,
                                struct error *err);
