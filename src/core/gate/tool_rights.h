/* Which requests belong to which tool. So `tools.deny` holds even against a subverted agent: no other tool's name gets
 * it the same requests. */
#pragma once

#include "core/decide/policy/policy.h"

enum right {
    MAY_READ = 1 << 0,
    MAY_LIST = 1 << 1,
    MAY_SEARCH = 1 << 2,
    MAY_CHANGE = 1 << 3,
    MAY_EXECUTE = 1 << 4,
    MAY_CALL_MCP = 1 << 5,
    MAY_FETCH = 1 << 6,
    MAY_MANAGE_JOBS = 1 << 7,
    MAY_GIT_STATUS = 1 << 8,
    MAY_GIT_DIFF = 1 << 9,
    MAY_GIT_LOG = 1 << 10,
    MAY_PLAN = 1 << 11,
    MAY_ASK = 1 << 12,
    MAY_READ_SKILL = 1 << 13,
};

/* A set of the above; empty for a tool that is unknown. */
unsigned tool_rights_of(const char *tool);
/* A new list of the tools that policy denies, which the model is then not offered. */
NEVER_NULL cJSON *tool_rights_list_denied(const struct policy *policy);
