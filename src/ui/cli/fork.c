#include "ui/cli/fork.h"

#include "core/os/child_entry.h"
#include "core/os/file.h"
#include "core/os/process.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

extern char **environ; /* NOLINT(readability-redundant-declaration): only some systems' headers declare it */

static bool fork_describes_terminal(const char *variable)
{
    static const char *const prefixes[] = {
        "TERM=",     "TERMINFO=", "TERMINFO_DIRS=", "TERM_PROGRAM=", "COLORTERM=", "COLORFGBG=",
        "NO_COLOR=", "LANG=",     "LC_ALL=",        "LC_CTYPE=",     "TMUX=",      "HOME=",
    };
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (string_starts(variable, prefixes[i]))
            return true;
    return false;
}

/* In place, so that the values are gone from the process's memory and from /proc too. */
static void fork_wipe_environment(bool terminal)
{
    size_t kept = 0;
    for (size_t i = 0; environ[i]; i++) {
        if (terminal && fork_describes_terminal(environ[i]))
            environ[kept++] = environ[i];
        else
            memory_wipe(environ[i], strlen(environ[i]));
    }
    environ[kept] = NULL;
}

static bool fork_keep_only(int socket, bool terminal)
{
    if (dup2(socket, CHILD_CHANNEL_FD) < 0)
        return false;
    process_close_from(CHILD_CHANNEL_FD + 1);
    if (terminal)
        return true;
    AUTO_FD int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    return dup2(nothing, STDIN_FILENO) >= 0 && dup2(nothing, STDOUT_FILENO) >= 0 && dup2(nothing, STDERR_FILENO) >= 0;
}

static _Noreturn void fork_become_child(int socket, bool terminal, child_main *main, const void *context)
{
    static const int ignored[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    for (size_t i = 0; i < COUNT_OF(ignored); i++)
        (void)signal(ignored[i], SIG_IGN);
    fork_wipe_environment(terminal);
    if (!fork_keep_only(socket, terminal))
        _exit(STATUS_ERROR);
    struct channel channel = {.fd = CHILD_CHANNEL_FD};
    main(&channel, context);
    (void)fflush(NULL);
    _exit(STATUS_DONE);
}

bool child_start(struct child *child, bool terminal, child_main *main, const void *context, struct error *err)
{
    int ends[2];
    if (!fd_socket_pair(ends, err))
        return false;
    AUTO_FD int ours = ends[0];
    AUTO_FD int theirs = ends[1];
    pid_t pid = fork();
    if (pid < 0)
        return error_errno(err, "cannot start a process");
    if (pid == 0)
        fork_become_child(theirs, terminal, main, context);
    *child = (struct child){pid, fd_take(&ours)};
    return true;
}
