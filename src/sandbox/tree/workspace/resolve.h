/* Turns a path from outside into a place. Links are read and followed here, never by the kernel, so that the gate
 * judges the file that will really be touched. Nothing outside the roots is looked at. */
#pragma once

#include "sandbox/tree/workspace/roots.h"

MUST_USE bool workspace_resolve(struct workspace *workspace, struct place *place, const char *path, bool follow,
                                struct error *err);
