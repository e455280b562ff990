#include "sandbox/helper/macos/command.h"

#include "core/os/child_entry.h"
#include "core/os/confine/macos/seatbelt_system.h"
#include "core/os/file.h"
#include "core/os/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/event.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COMPLAINT_FD = 3, MAX_COMPLAINT = 4096 };

/* Returns only on failure. A session of its own takes the terminal away. */
static void become_program(const struct plan *plan, const struct seatbelt *profile, struct error *err)
{
    for (int number = 1; number < NSIG; number++)
        (void)signal(number, SIG_DFL);
    char *complaint = NULL;
    if (setsid() < 0 || chdir(plan->folder) != 0) {
        error_format_errno(err, "cannot start in %s", plan->folder);
    } else if (sandbox_init_with_parameters(buf_string(&profile->text), 0,
                                            (const char *const *)profile->parameters.items, &complaint) != 0) {
        error_format(err, ERROR_NO_SANDBOX, "Seatbelt refused the profile: %s", complaint ? complaint : "no reason");
    } else {
        execve(plan->arguments.items[0], plan->arguments.items, plan->environment.items);
        error_format_errno(err, "cannot start %s", plan->arguments.items[0]);
    }
}

static _Noreturn void run_child(const struct plan *plan, const struct seatbelt *profile, int complaints)
{
    struct error err = {ERROR_NO_SANDBOX, "cannot arrange the command's descriptors"};
    if (dup2(DESCRIPTOR_OUTPUT, STDOUT_FILENO) >= 0 && dup2(DESCRIPTOR_ERRORS, STDERR_FILENO) >= 0 &&
        dup2(complaints, COMPLAINT_FD) >= 0 && fcntl(COMPLAINT_FD, F_SETFD, FD_CLOEXEC) == 0) {
        complaints = COMPLAINT_FD;
        process_close_from(COMPLAINT_FD + 1);
        become_program(plan, profile, &err);
    }
    _exit(fd_write_all(complaints, view_of(err.message), "the complaint", NULL) ? STATUS_USAGE : STATUS_ERROR);
}

/* The pipe closes empty when the program has replaced the child. */
static bool await_start(int complaints, struct error *err)
{
    AUTO_BUF struct buf complaint = {0};
    return fd_read_all(&complaint, complaints, MAX_COMPLAINT, "the command's start", err) &&
           (!complaint.len || error_set(err, ERROR_NO_SANDBOX, "%s", buf_string(&complaint)));
}

/* Watching a program that has already ended fails, which is an answer too. */
static void await_end(int queue, pid_t program)
{
    struct kevent watched[2];
    EV_SET(&watched[0], DESCRIPTOR_CONTROL, EVFILT_READ, EV_ADD, 0, 0, NULL);
    EV_SET(&watched[1], (uintptr_t)program, EVFILT_PROC, EV_ADD, NOTE_EXIT, 0, NULL);
    struct kevent event;
    while (kevent(queue, watched, (int)COUNT_OF(watched), &event, 1, NULL) < 0 && errno == EINTR)
        continue;
}

/* Kills before it reaps, so that the number cannot have passed to another process. */
static int command_finish(pid_t program)
{
    kill(-program, SIGKILL);
    kill(program, SIGKILL);
    int status = SIGKILL;
    while (waitpid(program, &status, 0) < 0 && errno == EINTR)
        continue;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

bool command_run(int *status, const struct plan *plan, const struct seatbelt *profile, struct error *err)
{
    int ends[2];
    if (!fd_pipe(ends, err))
        return false;
    AUTO_FD int ours = ends[0];
    AUTO_FD int theirs = ends[1];
    AUTO_FD int queue = kqueue();
    pid_t program = queue < 0 ? -1 : fork();
    if (program < 0)
        return error_errno(err, "cannot start a process");
    if (program == 0)
        run_child(plan, profile, theirs);
    fd_close(&theirs);
    /* A gate that has gone must not end this process before the program. */
    (void)signal(SIGPIPE, SIG_IGN);
    bool started = await_start(ours, err);
    if (started && send(DESCRIPTOR_CONTROL, &(char){REPORT_STARTED}, 1, 0) == 1)
        await_end(queue, program);
    *status = command_finish(program);
    return started;
}
