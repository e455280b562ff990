#include "tools/builtin/registry.h"

#include "tools/builtin/builtin.h"

const struct tool *const tool_registry[] = {
    &tool_read_file,
    &tool_list_files,
    &tool_search_text,
    &tool_write_file,
    &tool_edit_file,
    &tool_delete_file,
    &tool_apply_patch,
    &tool_shell,
    &tool_job,
    &tool_git_status,
    &tool_git_diff,
    &tool_git_log,
    &tool_update_plan,
    &tool_ask_user,
    &tool_read_skill,
    &tool_web_fetch,
    NULL,
};
