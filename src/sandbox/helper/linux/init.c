#include "sandbox/helper/linux/init.h"

#include "core/os/child_entry.h"
#include "core/os/file.h"
#include "core/os/process.h"
#include "sandbox/helper/linux/listeners.h"
#include "sandbox/helper/linux/program.h"
#include "sandbox/helper/linux/traps.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STATUS_KILLED = 128 + SIGKILL };

/* A file that is there already is one that the user made readable, and it stays. */
static bool write_files(const struct plan *plan, struct error *err)
{
    for (size_t i = 0; i < plan->step_count; i++) {
        const struct step *step = &plan->steps[i];
        if (step->kind != STEP_FILE)
            continue;
        AUTO_FD int fd = open(step->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (fd < 0 && errno != EEXIST)
            return error_errno(err, "cannot create %s", step->path);
        if (fd >= 0 && !fd_write_all(fd, view_of(step->value), step->path, err))
            return false;
    }
    return true;
}

static bool watch_children(int *fd, struct error *err)
{
    /* What the gate ignores, a program would go on ignoring. */
    for (int number = 1; number < NSIG; number++)
        (void)signal(number, SIG_DFL);
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    *fd = signalfd(-1, &signals, SFD_CLOEXEC);
    return *fd >= 0 || error_errno(err, "cannot watch for processes that end");
}

static int wait_for(pid_t program, int children, int listener)
{
    struct traps traps = {.listener = listener};
    struct pollfd watched[] = {{.fd = DESCRIPTOR_CONTROL, .events = POLLIN},
                               {.fd = children, .events = POLLIN},
                               {.fd = listener, .events = POLLIN}};
    while (poll(watched, COUNT_OF(watched), -1) > 0 || errno == EINTR) {
        struct signalfd_siginfo information;
        if (watched[0].revents || (watched[1].revents && read(children, &information, sizeof information) < 0))
            break;
        if (watched[2].revents & POLLIN)
            traps_serve(&traps);
        else if (watched[2].revents & POLLHUP)
            watched[2].fd = -1;
        int status = 0;
        for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
            if (pid == program)
                return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    return STATUS_KILLED;
}

bool init_run(int *status, struct plan *plan, struct error *err)
{
    if (getpid() != 1 && !plan->options[PLAN_REDUCED])
        return error_set(err, ERROR_NO_SANDBOX, "%s did not isolate the command", plan->confiner);
    /* Or the program could take the control socket through /proc, or stop this process with a debugger. */
    process_keep_private();
    process_close_from(DESCRIPTOR_HOLDER);
    AUTO_FD int children = -1;
    if (!write_files(plan, err) || !watch_children(&children, err))
        return false;
    *status = STATUS_KILLED;
    struct pollfd stop = {.fd = DESCRIPTOR_CONTROL, .events = POLLIN};
    if (poll(&stop, 1, 0) != 0)
        return true;
    pid_t program = 0;
    AUTO_FD int listener = -1;
    if (!listeners_open(plan, err) || !program_start(&program, &listener, plan, err))
        return false;
    if (send(DESCRIPTOR_CONTROL, &(char){REPORT_STARTED}, 1, MSG_NOSIGNAL) == 1)
        *status = wait_for(program, children, listener);
    return true;
}
