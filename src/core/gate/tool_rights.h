/* Says which requests each tool may make. This makes `tools.deny` hold even against a compromised agent, which cannot
 * get a denied tool's requests by naming another tool. */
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

/* A bit set of enum right; 0 for an unknown tool. */
unsigned tool_rights_of(const char *tool);
/* A new list of the tools that policy denies, which the model is then not offered. */
NEVER_NULL cJSON *tool_rights_list_denied(const struct policy *policy);
