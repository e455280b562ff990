#include "core/gate/tool_rights.h"

#include "core/proto/effect.h"

static const struct {
    const char *tool;
    unsigned rights;
} tool_rights[] = {
    {"read_file", MAY_READ},
    {"list_files", MAY_LIST},
    {"search_text", MAY_SEARCH},
    {"write_file", MAY_READ | MAY_CHANGE},
    {"edit_file", MAY_READ | MAY_CHANGE},
    {"delete_file", MAY_CHANGE},
    {"shell", MAY_EXECUTE},
    {"job", MAY_MANAGE_JOBS},
    {"git_status", MAY_GIT_STATUS},
    {"git_diff", MAY_GIT_DIFF},
    {"git_log", MAY_GIT_LOG},
    {"apply_patch", MAY_READ | MAY_CHANGE},
    {"update_plan", MAY_PLAN},
    {"ask_user", MAY_ASK},
    {"read_skill", MAY_READ_SKILL},
    {"web_fetch", MAY_FETCH},
};

unsigned tool_rights_of(const char *tool)
{
    for (size_t i = 0; i < COUNT_OF(tool_rights); i++)
        if (string_equal(tool, tool_rights[i].tool))
            return tool_rights[i].rights;
    return string_starts(tool, MCP_TOOL_PREFIX) ? MAY_CALL_MCP : 0;
}

cJSON *tool_rights_list_denied(const struct policy *policy)
{
    cJSON *list = json_new_array();
    struct ruling why;
    for (size_t i = 0; i < COUNT_OF(tool_rights); i++)
        if (!policy_permits_tool(policy, tool_rights[i].tool, &why) ||
            (tool_rights[i].rights == MAY_FETCH && policy_network(policy) != NETWORK_ON))
            json_set_string(list, NULL, tool_rights[i].tool);
    return list;
}
