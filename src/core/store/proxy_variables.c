#include "core/store/proxy_variables.h"

#include <stdlib.h>

static const char *variable(const char *lower, const char *upper, const char *otherwise)
{
    const char *value = getenv(lower);
    if (!value || !*value)
        value = getenv(upper);
    return value && *value ? value : otherwise;
}

struct upstream upstream_from_environment(void)
{
    const char *all = variable("all_proxy", "ALL_PROXY", NULL);
    return (struct upstream){.secure = variable("https_proxy", "HTTPS_PROXY", all),
                             .plain = variable("http_proxy", "HTTP_PROXY", all),
                             .bypass = variable("no_proxy", "NO_PROXY", NULL)};
}
