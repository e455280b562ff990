/* Finds and reads the policy files. */
#pragma once

#include "core/policy/paths.h"
#include "core/proto/workspace.h"
#include "core/store/folders.h"

/* Adds the machine's layer, the user's, the repository's from its root down to the starting folder, and each of
 * `extra`. A file that is present but unreadable or invalid is ERROR_DENIED. */
MUST_USE bool layers_load(struct policy *policy, const struct folders *folders, const struct layout *layout,
                          const struct strings *extra, struct error *err);

/* Fills in the path rules that depend on this machine: Holdfast's own folders, the policy's files and the folders on
 * PATH, as far as they lie within the workspace. */
void layers_path_rules(struct path_rules *rules, const struct policy *policy, const struct folders *folders,
                       const struct layout *layout);
