#include "sandbox/tree/workspace/files.h"

#include "sandbox/tree/workspace/attributes.h"
#include "sandbox/tree/workspace/git_reader.h"
#include "sandbox/tree/workspace/land.h"
#include "sandbox/tree/workspace/moved.h"
#include "sandbox/tree/workspace/newer.h"
#include "sandbox/tree/workspace/node.h"
#include "sandbox/tree/workspace/read.h"
#include "sandbox/tree/workspace/recover.h"
#include "sandbox/tree/workspace/resolve.h"
#include "sandbox/tree/workspace/use.h"
#include "sandbox/tree/workspace/walk.h"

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
