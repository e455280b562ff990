/* Finds where the files that Holdfast reads as its own reach into the workspace, as they do in a dotfiles repository.
 */
#pragma once

#include "core/decide/policy/paths.h"
#include "core/proto/tree.h"
#include "core/store/folders.h"

/* What the gate tells of the config, which the worker never reads. */
struct own_config {
    bool may_hold_secret;
    struct strings key_files;
};

/* Seals each such file or folder, each link on the way to it and each of its hard links. One that may hold a secret is
 * denied instead. `rules` already has its policy. */
void own_paths_protect(struct path_rules *rules, const struct own_config *config, const struct folders *folders,
                       const struct layout *layout);
/* Adds what links that were made since then lead to. It takes no protection away. */
void own_paths_renew(struct path_rules *rules, const struct own_config *config, const struct folders *folders,
                     const struct layout *layout);
