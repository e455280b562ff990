#include "sandbox/helper/linux/program.h"

#include "core/os/file.h"
#include "sandbox/helper/linux/filter.h"
#include "sandbox/helper/linux/landlock.h"
#include "sandbox/helper/linux/traps.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Threads count too. */
enum { MAX_PROCESSES = 4096 };

static bool take_streams(const struct plan *plan, struct error *err)
{
    AUTO_FD int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    bool done = nothing >= 0 && (plan->options[PLAN_INPUT] || dup2(nothing, STDIN_FILENO) >= 0) &&
                dup2(DESCRIPTOR_OUTPUT, STDOUT_FILENO) >= 0 && dup2(DESCRIPTOR_ERRORS, STDERR_FILENO) >= 0 &&
                setpgid(0, 0) == 0;
    for (int fd = DESCRIPTOR_CONTROL; done && fd < DESCRIPTOR_HOLDER; fd++)
        done = fcntl(fd, F_SETFD, FD_CLOEXEC) == 0;
    return done || error_errno(err, "cannot arrange the command's descriptors");
}

static bool drop_privileges(struct error *err)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {{0}};
    struct rlimit limit = {0};
    bool known = getrlimit(RLIMIT_NPROC, &limit) == 0;
    limit.rlim_cur = limit.rlim_max = limit.rlim_cur < MAX_PROCESSES ? limit.rlim_cur : MAX_PROCESSES;
    return (known && setrlimit(RLIMIT_NPROC, &limit) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
            syscall(SYS_capset, &header, none) == 0) ||
           error_errno(err, "cannot drop the command's privileges");
}

static bool restrict_self(const struct plan *plan, struct error *err)
{
    if (!plan->options[PLAN_REDUCED])
        return landlock_tighten(plan, err) && filter_load(FILTER_ALWAYS, err);
    unsigned rules = FILTER_ALWAYS | FILTER_NO_NAMESPACES | (landlock_covers_sockets() ? 0 : FILTER_NO_UNIX_SOCKETS);
    return landlock_confine(plan, err) && filter_load(rules, err);
}

static bool become_program(const struct plan *plan, int parent, struct error *err)
{
    if (chdir(plan->folder) != 0)
        return error_errno(err, "cannot enter %s", plan->folder);
    if (!take_streams(plan, err) || !drop_privileges(err) || !restrict_self(plan, err))
        return false;
    AUTO_FD int listener = traps_set(plan);
    if (report_send(parent, REPORT_STARTED, NULL, listener))
        execve(plan->arguments.items[0], plan->arguments.items, plan->environment.items);
    return error_errno(err, "cannot start %s", plan->arguments.items[0]);
}

/* The child's end closes when it executes the program. Anything else that it sends is why it did not. */
static bool await_start(int *listener, int child, struct error *err)
{
    bool started = false;
    struct received_report report;
    while (report_receive(&report, child) == RECEPTION_REPORT) {
        if (report.kind != REPORT_STARTED) {
            AUTO_BUF struct buf why = {0};
            return fd_read_all(&why, child, sizeof err->message, "the cause", err) &&
                   error_set(err, ERROR_NO_SANDBOX, "%s", buf_string(&why));
        }
        *listener = report.fd;
        started = true;
    }
    return started || error_set(err, ERROR_NO_SANDBOX, "the command was killed while it was being confined");
}

bool program_start(pid_t *pid, int *listener, const struct plan *plan, struct error *err)
{
    int ends[2];
    if (!fd_socket_pair(ends, err))
        return false;
    AUTO_FD int ours = ends[0];
    AUTO_FD int theirs = ends[1];
    *pid = fork();
    if (*pid < 0)
        return error_errno(err, "cannot start a process");
    if (*pid == 0) {
        if (!become_program(plan, theirs, err) && report_send(theirs, REPORT_FAILED, NULL, -1))
            (void)!fd_write_all(theirs, view_of(err->message), "the cause", NULL);
        _exit(STATUS_ERROR);
    }
    fd_close(&theirs);
    return await_start(listener, ours, err);
}
