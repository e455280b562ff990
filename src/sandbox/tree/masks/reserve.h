/* Creates the folders that must exist in the workspace before a sandbox is built on it. */
#pragma once

#include "core/decide/policy/paths.h"
#include "sandbox/plan/setup.h"

/* These are the launch's writable folders, and missing folders of Holdfast's own that it could otherwise create. It
 * fails if the way to one holds a link or a file. */
MUST_USE bool reserve_folders(const struct layout *layout, const struct path_rules *rules, const struct launch *launch,
                              struct error *err);
