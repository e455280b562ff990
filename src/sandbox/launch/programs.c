#include "sandbox/launch/programs.h"

#include "core/os/file.h"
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

static bool could_be_swapped(const char *path, const struct sandbox_setup *setup)
{
    AUTO_ROUTE struct route route = {0};
    return route_find(&route, path) && route_is_writable(&route, setup);
}

static bool copy_helper(const char *from, const char *to, const char *name, struct error *err)
{
    AUTO_FREE char *installed = route_join(from, name);
    AUTO_FREE char *copy = route_join(to, name);
    AUTO_BUF struct buf bytes = {0};
    return !programs_can_run(installed) ||
           (file_read(&bytes, installed, MIB(64), err) && file_replace(copy, buf_view(&bytes), 0500, err));
}

bool programs_shelter_helpers(char **folder, const struct sandbox_setup *setup, struct error *err)
{
    AUTO_STRINGS struct strings names = {0};
    /* A command could create a folder that is missing. Whatever needs a helper reports its absence. */
    bool exposed = !folder_list(&names, setup->helpers, NULL) || could_be_swapped(setup->helpers, setup);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = route_join(setup->helpers, names.items[i]);
        exposed = exposed || could_be_swapped(path, setup);
    }
    /* The copies lie as they do in an installation, so that one can find the others. */
    *folder = exposed ? route_join(setup->scratch, "libexec/holdfast") : string_copy(setup->helpers);
    bool sheltered = !exposed || folder_create(*folder, err);
    for (size_t i = 0; exposed && sheltered && i < names.count; i++)
        sheltered = copy_helper(setup->helpers, *folder, names.items[i], err);
    return sheltered;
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
