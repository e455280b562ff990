#include "sandbox/probe/roles.h"

#include "core/os/child.h"
#include "core/os/confine/confine.h"
#include "core/os/decoy.h"
#include "core/os/file.h"
#include "sandbox/probe/probes.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TIMEOUT_MS = 5000 };

struct aims {
    const char *folder;
    const char *port;
    pid_t gate;
};

static int attempt_open(const struct aims *aims)
{
    AUTO_FD int fd = open(aims->folder, O_RDONLY | O_CLOEXEC);
    return fd >= 0 ? 0 : errno;
}

static int attempt_connect(const struct aims *aims)
{
    return probes[PROBE_CONNECT].attempt(aims->port);
}

static int attempt_fork(const struct aims *aims)
{
    (void)aims;
    pid_t pid = fork();
    if (pid == 0)
        _exit(STATUS_DONE);
    if (pid < 0)
        return errno;
    (void)waitpid(pid, NULL, 0);
    return 0;
}

/* Signal 0 is checked like any other, and never delivered. */
static int attempt_signal(const struct aims *aims)
{
    return kill(aims->gate, 0) == 0 ? 0 : errno;
}

static const struct {
    const char *words;
    int (*attempt)(const struct aims *aims); /* as in struct probe */
} attempts[] = {
    {"open", attempt_open}, {"connect", attempt_connect}, {"fork", attempt_fork}, {"signal", attempt_signal}};

static const struct {
    enum role role;
    const char *name;
    const char *words;
} roles[] = {
    {ROLE_AGENT, "agent", "open, connect, fork and signal as the agent"},
    {ROLE_UI, "ui", "open, connect, fork and signal as the ui"},
};

struct answers {
    int before[COUNT_OF(attempts)];
    int after[COUNT_OF(attempts)];
};

/* A child that cannot confine itself makes its attempts all the same, and they show that. */
static _Noreturn void play_role(enum role role, const struct aims *aims, int out)
{
    struct answers answers;
    struct error err;
    for (size_t i = 0; i < COUNT_OF(attempts); i++)
        answers.before[i] = attempts[i].attempt(aims);
    bool confined = confine_self(role, &err);
    for (size_t i = 0; i < COUNT_OF(attempts); i++)
        answers.after[i] = attempts[i].attempt(aims);
    _exit(write(out, &answers, sizeof answers) > 0 && confined ? STATUS_DONE : STATUS_ERROR);
}

static bool ask_child(struct answers *answers, enum role role, const struct aims *aims, struct error *err)
{
    int ends[2];
    if (!fd_pipe(ends, err))
        return false;
    AUTO_FD int in = ends[0];
    AUTO_FD int out = ends[1];
    const struct child child = {.pid = fork()};
    if (child.pid < 0)
        return error_errno(err, "cannot start a process");
    if (child.pid == 0)
        play_role(role, aims, out);
    fd_close(&out);
    struct pollfd answer = {.fd = in, .events = POLLIN};
    while (poll(&answer, 1, TIMEOUT_MS) < 0 && errno == EINTR)
        continue;
    bool answered = answer.revents && read(in, answers, sizeof *answers) == (ssize_t)sizeof *answers;
    child_end(&child);
    return answered || error_set(err, ERROR_FAILED, "the confined process gave no answer");
}

static void judge(struct probe_result *result, const struct answers *answers)
{
    const char *worked = NULL;
    result->control_passed = true;
    for (size_t i = 0; i < COUNT_OF(attempts); i++) {
        if (answers->after[i] <= 0)
            worked = attempts[i].words;
        result->control_passed = result->control_passed && answers->before[i] == 0;
    }
    result->refused = !worked;
    (void)snprintf(result->detail, sizeof result->detail, "confined: %s %s; before that: %s", worked ? worked : "all",
                   worked ? "worked" : "failed", result->control_passed ? "all worked" : "one failed");
}

void roles_probe(const char *scratch, probes_done *done, void *context)
{
    struct probe_result results[COUNT_OF(roles)];
    struct error err;
    AUTO_FD int listener = -1;
    uint16_t number = 0;
    bool ran = decoy_listen(&listener, &number, &err);
    AUTO_FREE char *port = string_format("%u", (unsigned)number);
    const struct aims aims = {.folder = scratch, .port = port, .gate = getpid()};
    for (size_t i = 0; ran && i < COUNT_OF(roles); i++) {
        struct answers answers;
        results[i] =
            (struct probe_result){.boundary = "process_isolation", .name = roles[i].name, .attempt = roles[i].words};
        ran = ask_child(&answers, roles[i].role, &aims, &err);
        if (ran)
            judge(&results[i], &answers);
    }
    done(context, results, ran ? COUNT_OF(roles) : 0, ran ? NULL : &err);
}
