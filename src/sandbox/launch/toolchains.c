#include "sandbox/launch/toolchains.h"

#include "core/os/file.h"
#include "sandbox/plan/route.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const system_folders[] = {"/usr",   "/bin",    "/sbin", "/lib", "/lib32",
                                             "/lib64", "/libx32", "/etc",  "/opt", "/nix/store"};

/* Folders that other programs keep sockets and private files in. Being on PATH does not make one a toolchain. */
static const char *const shared_folders[] = {"/tmp", "/var/tmp", "/run", "/dev", "/proc", "/sys", "/home", "/mnt"};

/* Below the home folder: a program in `on_path` needs `needs`. Cargo's own folder holds credentials, so it is absent.
 */
static const struct {
    const char *on_path;
    const char *needs;
} managers[] = {
    {".cargo/bin", ".rustup"},
    {".pyenv", ".pyenv"},
    {".rbenv", ".rbenv"},
    {".nodenv", ".nodenv"},
    {".asdf", ".asdf"},
    {".asdf", ".tool-versions"},
    {".volta", ".volta"},
    {".sdkman", ".sdkman/candidates"},
    {".local/share/mise", ".local/share/mise"},
    {".local/bin", ".local/share/uv/python"},
};

/* Each of these is passed on, so the toolchain that it names must be there. `sign` shows it to be one. */
static const struct {
    const char *variable;
    const char *sign;
} homes[] = {
    {"RUSTUP_HOME", "toolchains"}, {"PYENV_ROOT", "versions"}, {"GOROOT", "bin/go"}, {"JAVA_HOME", "bin/java"}};

/* What a bin folder needs from beside it. */
static const char *const siblings[] = {"lib", "lib64", "libexec", "include", "pyvenv.cfg"};
/* The same, where `sign` is there too. In ~/.local, or in another project, these names hold the user's own data. */
static const struct {
    const char *sign;
    const char *needs;
} installations[] = {
    {"lib", "share"},      {"release", "conf"}, {"go.env", "go.env"},
    {"go.env", "VERSION"}, {"go.env", "pkg"},   {"go.env", "src"},
};

struct search {
    struct strings *paths;
    const struct sandbox_setup *setup;
    const char *home;
};

bool toolchains_in_system(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(system_folders); i++)
        if (path_within(path, system_folders[i]))
            return true;
    return false;
}

static bool is_too_wide(const struct search *search, const char *folder)
{
    for (size_t i = 0; i < COUNT_OF(shared_folders); i++)
        if (path_within(shared_folders[i], folder))
            return true;
    return search->home && path_within(search->home, folder);
}

static void add_below(const struct search *search, const char *folder, const char *name)
{
    AUTO_FREE char *path = route_join(folder, name);
    AUTO_FREE char *real = realpath(path, NULL);
    if (real && !is_too_wide(search, real) && !strings_contain(search->paths, path))
        strings_add(search->paths, path);
}

static char *parent_of(const char *path)
{
    return view_copy(view_slice(view_of(path), 0, size_max(1, (size_t)(strrchr(path, '/') - path))));
}

static void add_installation(const struct search *search, const char *bin)
{
    for (size_t i = 0; search->home && i < COUNT_OF(managers); i++) {
        AUTO_FREE char *manager = route_join(search->home, managers[i].on_path);
        if (path_within(bin, manager))
            add_below(search, search->home, managers[i].needs);
    }
    AUTO_FREE char *prefix = parent_of(bin);
    if (!view_ends(view_of(bin), "/bin") || is_too_wide(search, prefix))
        return;
    add_below(search, bin, "");
    for (size_t i = 0; i < COUNT_OF(siblings); i++)
        add_below(search, prefix, siblings[i]);
    AUTO_FREE char *above = parent_of(prefix);
    for (size_t i = 0; !string_equal(above, search->home) && i < COUNT_OF(installations); i++) {
        AUTO_FREE char *sign = route_join(prefix, installations[i].sign);
        if (access(sign, F_OK) == 0)
            add_below(search, prefix, installations[i].needs);
    }
}

/* Installers such as pipx put only a link on PATH. */
static void add_linked_programs(const struct search *search, const char *folder)
{
    AUTO_FD int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_STRINGS struct strings names = {0};
    if (fd < 0 || !fd_list(&names, fd, folder, NULL))
        return;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = route_join(folder, names.items[i]);
        AUTO_ROUTE struct route route = {0};
        struct stat status;
        if (lstat(path, &status) != 0 || !S_ISLNK(status.st_mode) || !route_find(&route, path))
            continue;
        if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || access(path, X_OK) != 0 ||
            path_within(route.real, folder) || route_is_writable(&route, search->setup))
            continue;
        strings_add(search->paths, path);
        AUTO_FREE char *bin = parent_of(route.real);
        if (!toolchains_in_system(bin))
            add_installation(search, bin);
    }
}

static void add_named_homes(const struct search *search)
{
    for (size_t i = 0; i < COUNT_OF(homes); i++) {
        const char *folder = getenv(homes[i].variable);
        AUTO_FREE char *sign = folder && folder[0] == '/' ? route_join(folder, homes[i].sign) : NULL;
        if (sign && access(sign, F_OK) == 0)
            add_below(search, folder, "");
    }
}

void toolchains_list(struct strings *paths, const struct sandbox_setup *setup, const char *home)
{
    const struct search search = {paths, setup, home};
    for (size_t i = 0; i < COUNT_OF(system_folders); i++)
        strings_add(paths, system_folders[i]);
    add_named_homes(&search);
    AUTO_STRINGS struct strings folders = {0};
    route_search_path(&folders);
    for (size_t i = 0; i < folders.count; i++) {
        AUTO_ROUTE struct route route = {0};
        if (!route_find(&route, folders.items[i]) || route_is_writable(&route, setup) ||
            is_too_wide(&search, route.real))
            continue;
        strings_add(paths, folders.items[i]);
        if (toolchains_in_system(route.real) && !(home && path_within(route.real, home)))
            continue;
        add_installation(&search, route.real);
        add_linked_programs(&search, route.real);
    }
}
