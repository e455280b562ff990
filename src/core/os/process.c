#include "core/os/process.h"

#include "core/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>

extern char **environ; /* NOLINT(readability-redundant-declaration): only some systems' headers declare it */

char *program_prefix(void)
{
    char *path = program_path();
    int levels = 2;
    for (int level = 0; path && level < levels; level++) {
        char *slash = strrchr(path, '/');
        if (slash)
            *slash = '\0';
        levels += level == 0 && view_ends(view_of(path), "/libexec/holdfast");
    }
    return path;
}

void process_environment(struct strings *variables)
{
    for (size_t i = 0; environ[i]; i++)
        strings_add(variables, environ[i]);
}

void process_pick_variables(struct strings *variables, const char *names)
{
    for (struct view rest = view_of(names), name; view_split(&rest, ' ', &name);) {
        AUTO_FREE char *start = string_format("%.*s=", VIEW_ARGS(name));
        char **variable = environ;
        while (*variable && !string_starts(*variable, start))
            variable++;
        if (*variable)
            strings_add(variables, *variable);
    }
}

/* Goes by way of high numbers, so that no descriptor is overwritten before it has been copied. */
static int arrange_descriptors(posix_spawn_file_actions_t *actions, const struct spawn *spawn)
{
    int count = (int)spawn->fd_count;
    int spare = count;
    int failure = 0;
    for (int i = 0; i < count; i++)
        spare = spawn->fds[i] >= spare ? spawn->fds[i] + 1 : spare;
    for (int i = 0; i < count && !failure; i++)
        failure = spawn->fds[i] < 0 ? posix_spawn_file_actions_addopen(actions, spare + i, "/dev/null", O_RDWR, 0)
                                    : posix_spawn_file_actions_adddup2(actions, spawn->fds[i], spare + i);
    for (int i = 0; i < count && !failure; i++) {
        failure = posix_spawn_file_actions_adddup2(actions, spare + i, i);
        if (!failure)
            failure = posix_spawn_file_actions_addclose(actions, spare + i);
    }
    return failure;
}

bool process_spawn(pid_t *pid, const struct spawn *spawn, struct error *err)
{
    static char *const empty[] = {NULL};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t signals;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    int group = spawn->keep_terminal ? 0 : POSIX_SPAWN_SETPGROUP;
    posix_spawnattr_setflags(&attributes, (short)(POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | group));

    int failure = arrange_descriptors(&actions, spawn);
    if (!failure && spawn->folder)
        failure = posix_spawn_file_actions_addchdir_np(&actions, spawn->folder);
    if (!failure)
        failure = posix_spawn(pid, spawn->path, &actions, &attributes, spawn->arguments,
                              spawn->environment ? spawn->environment : empty);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    errno = failure;
    return !failure || error_errno(err, "cannot start %s", spawn->path);
}
