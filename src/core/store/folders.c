#include "core/store/folders.h"

#include "core/os/process.h"

#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

/* The XDG specification says to ignore a relative value. */
static const char *absolute_variable(const char *name)
{
    const char *value = getenv(name);
    return string_starts(value ? value : "", "/") ? value : NULL;
}

static char *folders_join(const char *folder, const char *name)
{
    struct view base = view_of(folder);
    while (view_ends(base, "/"))
        base.len--;
    return string_format("%.*s/%s", VIEW_ARGS(base), name);
}

static char *find_home(void)
{
    const char *named = absolute_variable("HOME");
    const struct passwd *user = named ? NULL : getpwuid(geteuid());
    struct view home = view_of(user ? user->pw_dir : named);
    while (home.len > 1 && view_ends(home, "/"))
        home.len--;
    return view_starts(home, "/") ? view_copy(home) : NULL;
}

static char *own_folder(const char *variable, const char *home, const char *below_home)
{
    const char *base = absolute_variable(variable);
    return base ? folders_join(base, "holdfast") : folders_join(home, below_home);
}

bool folders_find(struct folders *folders, struct error *err)
{
    *folders = (struct folders){0};
    AUTO_FREE char *prefix = program_prefix();
    if (!prefix)
        return error_set(err, ERROR_FAILED, "cannot find where the running program is installed (is /proc mounted?)");
    folders->home = find_home();
    if (!folders->home)
        return error_set(err, ERROR_USAGE, "cannot find your home folder; set HOME to an absolute path");
    folders->config = own_folder("XDG_CONFIG_HOME", folders->home, ".config/holdfast");
    folders->state = own_folder("XDG_STATE_HOME", folders->home, ".local/state/holdfast");
    folders->audit = folders_join(folders->state, "audit");
    folders->journal = folders_join(folders->state, "journal");
    folders->salts = folders_join(folders->state, "salts");
    folders->undo = folders_join(folders->state, "undo");
    folders->drafts = folders_join(folders->state, "drafts");
    folders->landings = folders_join(folders->state, "landings");
    folders->staging = folders_join(folders->state, "staging");
    folders->made = folders_join(folders->state, "made-1");
    folders->scratch = folders_join(folders->state, "scratch");
    folders->sockets = folders_join(folders->state, "sockets");
    folders->caches = folders_join(folders->state, "caches");
    folders->helpers = folders_join(prefix, "libexec/holdfast");
    folders->data = folders_join(prefix, "share/holdfast");
    return true;
}

void folders_free(struct folders *folders)
{
    char *paths[] = {folders->home,    folders->config,  folders->state,  folders->audit,
                     folders->journal, folders->salts,   folders->undo,   folders->landings,
                     folders->scratch, folders->sockets, folders->caches, folders->staging,
                     folders->made,    folders->helpers, folders->data,   folders->drafts};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        free(paths[i]);
    *folders = (struct folders){0};
}
