/* Finds the paths of the workspace that other programs on this machine run or obey. */
#pragma once

#include "core/decide/policy/paths.h"
#include "core/proto/workspace.h"
#include "core/store/folders.h"

/* Guards Holdfast's programs, the folders on PATH, and the hooks and included files that git's config names, as far as
 * they lie within the workspace. Then lets each sealed or guarded link pass its class on to its target. */
void guarded_paths_protect(struct path_rules *rules, const struct folders *folders, const struct layout *layout);
