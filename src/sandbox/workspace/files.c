#include "sandbox/workspace/files.h"

#include "sandbox/workspace/attributes.h"
#include "sandbox/workspace/git_reader.h"
#include "sandbox/workspace/land.h"
#include "sandbox/workspace/moved.h"
#include "sandbox/workspace/newer.h"
#include "sandbox/workspace/node.h"
#include "sandbox/workspace/read.h"
#include "sandbox/workspace/recover.h"
#include "sandbox/workspace/resolve.h"
#include "sandbox/workspace/use.h"
#include "sandbox/workspace/walk.h"

const struct workspace_ops workspace_files = {
    .open = workspace_open,
    .use_helpers = workspace_use_helpers,
    .close = workspace_close,
    .layout = workspace_layout,
    .check = workspace_check_unmoved,
    .resolve = workspace_resolve,
    .examine = workspace_examine,
    .hash = workspace_hash,
    .attributes = workspace_attributes,
    .find_use = workspace_find_use,
    .entries = workspace_entries,
    .list_newer = workspace_list_newer,
    .read = workspace_read,
    .walk = workspace_walk,
    .cancel_walk = walk_cancel,
    .ask_git = workspace_ask_git,
    .start_git = git_reader_start,
    .cancel_git = git_reader_cancel,
    .index_stamp = workspace_index_stamp,
    .land = workspace_land,
    .recover = workspace_recover,
};
