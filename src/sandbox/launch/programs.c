#include "sandbox/launch/programs.h"

#include "sandbox/plan/route.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

bool programs_can_run(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

char *programs_find(const struct sandbox_setup *setup, const char *name)
{
    AUTO_STRINGS struct strings folders = {0};
    route_search_path(&folders);
    for (size_t i = 0; i < folders.count; i++) {
        AUTO_FREE char *path = route_join(folders.items[i], name);
        AUTO_ROUTE struct route route = {0};
        if (programs_can_run(path) && route_find(&route, path) && !route_is_writable(&route, setup))
            return string_copy(route.real);
    }
    return NULL;
}

bool programs_find_helper(char **path, const struct sandbox_setup *setup, struct error *err)
{
    AUTO_FREE char *installed = route_join(setup->helpers, "holdfast-sandbox");
    *path = programs_can_run(installed) ? realpath(installed, NULL) : NULL;
    return *path || error_set(err, ERROR_NO_SANDBOX, "%s is missing; install Holdfast again", installed);
}

const char *programs_shell(void)
{
    static const char *const shells[] = {"/bin/bash", "/usr/bin/bash"};
    for (size_t i = 0; i < COUNT_OF(shells); i++)
        if (programs_can_run(shells[i]))
            return shells[i];
    return "/bin/sh";
}
