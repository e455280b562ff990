#include "core/proto/names.h"

const char *const mode_names[] = {"plan", "ask", "review", "draft", "auto", NULL};
const char *const network_names[] = {"off", "endpoint-only", "on", NULL};
const char *const api_names[] = {"chat", "responses", "messages", NULL};
const char *const effort_names[] = {"none", "minimal", "low", "medium", "high", "xhigh", "max", NULL};
const char *const verdict_names[] = {"deny", "ask", "allow", NULL};
const char *const sandbox_tier_names[] = {"reduced", "direct", "transactions", NULL};
const char *const boundary_status_names[] = {"open", "advisory", "reduced", "blocked", "enforced", NULL};

int name_index(const char *const *names, const char *name)
{
    for (int i = 0; names[i]; i++)
        if (string_equal(names[i], name))
            return i;
    return -1;
}
