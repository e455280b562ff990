#include "sandbox/launch/environment.h"

#include "core/os/process.h"
#include "core/proto/launch_variables.h"
#include "sandbox/launch/authorities.h"
#include "sandbox/plan/route.h"

#include <stdlib.h>
#include <string.h>

static const char *const fixed[] = {
    "HOLDFAST_SANDBOX=1",
    "TMPDIR=/tmp",
    "TERM=dumb",
    "NO_COLOR=1",
    "PAGER=cat",
    "GIT_PAGER=cat",
    "MANPAGER=cat",
    "EDITOR=true",
    "VISUAL=true",
    "GIT_EDITOR=true",
    "GIT_TERMINAL_PROMPT=0",
    "DEBIAN_FRONTEND=noninteractive",
};

void environment_assign(struct strings *environment, const char *assignment)
{
    size_t length = strcspn(assignment, "=") + 1;
    for (size_t i = 0; i < environment->count; i++)
        if (strncmp(environment->items[i], assignment, length) == 0) {
            string_replace(&environment->items[i], assignment);
            return;
        }
    strings_add(environment, assignment);
}

void environment_build(struct strings *environment, const char *home, const struct strings *passed)
{
    AUTO_STRINGS struct strings folders = {0};
    AUTO_BUF struct buf path = {0};
    route_search_path(&folders);
    strings_join(&path, &folders, ":");
    strings_take(environment, string_format("PATH=%s", buf_string(&path)));
    strings_take(environment, string_format("HOME=%s", home));
    process_pick_variables(environment, launch_inherited_variables);
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        environment_assign(environment, fixed[i]);
    authorities_name(environment);
    for (size_t i = 0; passed && i < passed->count; i++)
        environment_assign(environment, passed->items[i]);
}

const char *environment_get(const struct strings *environment, const char *name)
{
    size_t length = strlen(name);
    for (size_t i = 0; i < environment->count; i++)
        if (string_starts(environment->items[i], name) && environment->items[i][length] == '=')
            return environment->items[i] + length + 1;
    return "";
}

void environment_set(struct strings *environment, const char *name, const char *value)
{
    AUTO_FREE char *assignment = string_format("%s=%s", name, value);
    environment_assign(environment, assignment);
}

void environment_name_proxy(struct strings *environment, uint16_t port)
{
    static const char *const proxies[] = {"HTTP_PROXY", "http_proxy", "HTTPS_PROXY",      "https_proxy",
                                          "ALL_PROXY",  "all_proxy",  "npm_config_proxy", "npm_config_https_proxy"};
    static const char *const exceptions[] = {"NO_PROXY", "no_proxy", "npm_config_noproxy"};
    AUTO_FREE char *url = string_format("http://127.0.0.1:%u", port);
    for (size_t i = 0; i < COUNT_OF(proxies); i++)
        environment_set(environment, proxies[i], url);
    for (size_t i = 0; i < COUNT_OF(exceptions); i++)
        environment_set(environment, exceptions[i], "localhost,127.0.0.1,::1,0.0.0.0");
    environment_set(environment, "NODE_USE_ENV_PROXY", "1");
}
