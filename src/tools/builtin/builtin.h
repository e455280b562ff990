/* The built-in tools, each defined in the file of its name or family. docs/tools.md says how they behave. */
#pragma once

#include "tools/agent/tool.h"

extern const struct tool tool_read_file;
extern const struct tool tool_list_files;
extern const struct tool tool_search_text;
extern const struct tool tool_write_file;
extern const struct tool tool_edit_file;
extern const struct tool tool_delete_file;
extern const struct tool tool_apply_patch;
extern const struct tool tool_update_plan;
extern const struct tool tool_ask_user;
extern const struct tool tool_read_skill;
extern const struct tool tool_shell;
extern const struct tool tool_job;
extern const struct tool tool_git_status;
extern const struct tool tool_git_diff;
extern const struct tool tool_git_log;
extern const struct tool tool_web_fetch;
