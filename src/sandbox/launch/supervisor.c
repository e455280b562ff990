#include "sandbox/launch/supervisor.h"

#include "core/os/file.h"
#include "core/os/loop.h"
#include "core/os/process.h"
#include "sandbox/launch/reports.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* A sandbox ends itself when told to, and only then is its exit proof that all in it are dead. Killing is for one whose
 * set-up hangs. */
enum { KILL_AFTER_MS = 5000 };
enum { READ_BYTES = 65536, MAX_COMPLAINT = 500, MAX_LAST_READS = 32 };
enum { STREAM_SETUP, STREAM_OUTPUT, STREAM_ERRORS, STREAM_COUNT };

struct stream {
    struct process *process;
    int fd;
    struct watch *watch;
};

struct process {
    struct supervisor *supervisor;
    struct process *next;
    struct supervision supervision;
    pid_t pid;
    int control;
    struct stream streams[STREAM_COUNT];
    struct watch *reports;
    bool started;
    bool namespaces_refused;
    struct watch *child;
    struct watch *timer;
    struct buf complaint;
    enum outcome outcome; /* OUTCOME_EXITED until it is told to end */
};

static void supervisor_close_stream(struct stream *stream)
{
    watch_cancel(&stream->watch);
    fd_close(&stream->fd);
}

static void supervisor_free_process(struct process *process)
{
    for (size_t i = 0; i < STREAM_COUNT; i++)
        supervisor_close_stream(&process->streams[i]);
    watch_cancel(&process->child);
    watch_cancel(&process->timer);
    watch_cancel(&process->reports);
    fd_close(&process->control);
    buf_free(&process->complaint);
    free(process);
}

static bool supervisor_read_stream(struct stream *stream)
{
    struct process *process = stream->process;
    char bytes[READ_BYTES];
    ssize_t count = stream->fd < 0 ? 0 : read(stream->fd, bytes, sizeof bytes);
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR))
        supervisor_close_stream(stream);
    if (count <= 0)
        return false;
    struct view text = {bytes, (size_t)count};
    int number = (int)(stream - process->streams);
    if (number == STREAM_SETUP)
        buf_append(&process->complaint, view_slice(text, 0, MAX_COMPLAINT - process->complaint.len));
    else
        process->supervision.handlers.output(process->supervision.context, number, text);
    return true;
}

static void supervisor_on_readable(void *context, int events)
{
    (void)events;
    supervisor_read_stream(context);
}

static bool supervisor_read_report(struct process *process)
{
    const struct supervision *supervision = &process->supervision;
    struct received_report report;
    enum reception reception = report_receive(&report, process->control);
    if (reception == RECEPTION_END)
        watch_cancel(&process->reports);
    if (reception != RECEPTION_REPORT)
        return false;
    AUTO_FD int fd = report.fd;
    process->started |= report.kind == REPORT_STARTED;
    process->namespaces_refused |= report.kind == REPORT_NO_NAMESPACES;
    if (report.kind == REPORT_STARTED && supervision->handlers.running)
        supervision->handlers.running(supervision->context);
    if (report.kind == REPORT_LISTENING && fd >= 0 && supervision->handlers.listening)
        supervision->handlers.listening(supervision->context, fd_take(&fd), report.detail.port);
    if (report.kind == REPORT_ATTEMPTED && supervision->handlers.attempted)
        supervision->handlers.attempted(supervision->context, report.detail.address, report.detail.port);
    return true;
}

static void supervisor_on_report(void *context, int events)
{
    (void)events;
    supervisor_read_report(context);
}

static struct ending supervisor_judge(const struct process *process, int status)
{
    int code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    struct ending ending = {.outcome = process->outcome, .exit_code = code, .killed = !WIFEXITED(status)};
    if (process->outcome == OUTCOME_STOPPED || process->started)
        return ending;

    struct view cause = view_trim(buf_view(&process->complaint));
    if (!cause.len)
        cause = view_of(process->outcome == OUTCOME_TIMED_OUT ? "it did not start within the time limit"
                                                              : "it ended without starting the command");
    const char *remedy = process->supervisor->remedy(process->namespaces_refused);
    ending = (struct ending){.outcome = OUTCOME_NOT_RUN, .exit_code = 126};
    error_format(&ending.failure, ERROR_NO_SANDBOX, "the sandbox could not be set up: %.*s. %s", VIEW_ARGS(cause),
                 remedy);
    return ending;
}

static void supervisor_on_exited(void *context, int status)
{
    struct process *process = context;
    process->child = NULL;
    while (supervisor_read_report(process))
        continue;
    /* Bounded, because a pipe's other end may have been handed to a sandbox that still runs. */
    for (size_t i = 0; i < STREAM_COUNT; i++)
        for (int reads = 0; reads < MAX_LAST_READS && supervisor_read_stream(&process->streams[i]);)
            reads++;
    struct process **link = &process->supervisor->processes;
    while (*link != process)
        link = &(*link)->next;
    *link = process->next;

    struct ending ending = supervisor_judge(process, status);
    process->supervision.handlers.ended(process->supervision.context, &ending);
    supervisor_free_process(process);
}

static void supervisor_on_overdue(void *context, int detail)
{
    (void)detail;
    struct process *process = context;
    process->timer = NULL;
    kill(-process->pid, SIGKILL);
}

static void supervisor_end_early(struct process *process, enum outcome outcome)
{
    if (process->outcome != OUTCOME_EXITED || !process->child)
        return;
    process->outcome = outcome;
    shutdown(process->control, SHUT_WR);
    watch_cancel(&process->timer);
    process->timer = loop_timer(process->supervisor->loop, KILL_AFTER_MS, supervisor_on_overdue, process);
}

static void supervisor_on_timeout(void *context, int detail)
{
    (void)detail;
    struct process *process = context;
    process->timer = NULL;
    supervisor_end_early(process, OUTCOME_TIMED_OUT);
}

static bool supervisor_write_plan(int *fd, const struct supervisor *supervisor, const struct plan *plan,
                                  struct error *err)
{
    AUTO_BUF struct buf bytes = {0};
    plan_encode(&bytes, plan);
    *fd = supervisor->nameless_file();
    if (*fd < 0)
        return error_errno(err, "cannot store the launch plan");
    return fd_write_all(*fd, buf_view(&bytes), "the launch plan", err);
}

static bool supervisor_connect_ends(int *ours, int *theirs, bool (*make)(int[2], struct error *), struct error *err)
{
    int ends[2];
    if (!make(ends, err))
        return false;
    *ours = ends[0];
    *theirs = ends[1];
    fd_set_nonblocking(*ours);
    return true;
}

static bool supervisor_spawn_helper(struct process *process, const struct supervision *supervision, struct error *err)
{
    AUTO_FD int plan = -1;
    AUTO_FD int control = -1;
    AUTO_FD int setup = -1;
    AUTO_FD int output = -1;
    AUTO_FD int errors = -1;
    if (!supervisor_write_plan(&plan, process->supervisor, supervision->plan, err) ||
        !supervisor_connect_ends(&process->control, &control, fd_socket_pair, err) ||
        !supervisor_connect_ends(&process->streams[STREAM_SETUP].fd, &setup, fd_pipe, err))
        return false;
    if (!supervision->streams &&
        (!supervisor_connect_ends(&process->streams[STREAM_OUTPUT].fd, &output, fd_pipe, err) ||
         !supervisor_connect_ends(&process->streams[STREAM_ERRORS].fd, &errors, fd_pipe, err)))
        return false;
    const int captured[] = {-1, output, errors};
    const int *streams = supervision->streams ? supervision->streams : captured;
    const int fds[DESCRIPTOR_COUNT] = {
        [STDIN_FILENO] = streams[STDIN_FILENO],
        [STDOUT_FILENO] = -1,
        [STDERR_FILENO] = setup,
        [DESCRIPTOR_CONTROL] = control,
        [DESCRIPTOR_PLAN] = plan,
        [DESCRIPTOR_OUTPUT] = streams[STDOUT_FILENO],
        [DESCRIPTOR_ERRORS] = streams[STDERR_FILENO],
        [DESCRIPTOR_HOLDER] = supervision->holder,
    };
    char *const arguments[] = {"holdfast-sandbox", "enter", NULL};
    const struct spawn spawn = {
        .path = process->supervisor->helper, .arguments = arguments, .fds = fds, .fd_count = COUNT_OF(fds)};
    return process_spawn(&process->pid, &spawn, err);
}

struct process *supervisor_start(struct supervisor *supervisor, const struct supervision *supervision,
                                 struct error *err)
{
    struct process *process = memory_new(1, sizeof *process);
    *process = (struct process){.supervisor = supervisor, .control = -1, .outcome = OUTCOME_EXITED};
    for (size_t i = 0; i < STREAM_COUNT; i++)
        process->streams[i] = (struct stream){.process = process, .fd = -1};
    if (!supervisor_spawn_helper(process, supervision, err)) {
        supervisor_free_process(process);
        return NULL;
    }
    process->supervision = *supervision;
    process->supervision.plan = NULL;
    process->supervision.streams = NULL;
    for (struct stream *stream = process->streams; stream < process->streams + STREAM_COUNT; stream++)
        if (stream->fd >= 0)
            stream->watch = loop_descriptor(supervisor->loop, stream->fd, POLLIN, supervisor_on_readable, stream);
    process->reports = loop_descriptor(supervisor->loop, process->control, POLLIN, supervisor_on_report, process);
    process->child = loop_child(supervisor->loop, process->pid, supervisor_on_exited, process);
    if (supervision->timeout_ms > 0)
        process->timer = loop_timer(supervisor->loop, supervision->timeout_ms, supervisor_on_timeout, process);
    process->next = supervisor->processes;
    supervisor->processes = process;
    return process;
}

/* The set-up stream closes when the last of the programs that make the sandbox has gone. The loop does the reaping. */
static void supervisor_wait_until_gone(const struct process *process)
{
    struct pollfd setup = {.fd = process->streams[STREAM_SETUP].fd};
    int ready = 1;
    while (setup.fd >= 0 && (ready = poll(&setup, 1, KILL_AFTER_MS)) < 0 && errno == EINTR)
        continue;
    if (ready <= 0)
        kill(-process->pid, SIGKILL);
    siginfo_t information;
    while (waitid(P_PID, (id_t)process->pid, &information, WEXITED | WNOWAIT) != 0 && errno == EINTR)
        continue;
}

void supervisor_close(struct supervisor *supervisor)
{
    for (struct process *process = supervisor->processes; process; process = process->next)
        shutdown(process->control, SHUT_WR);
    while (supervisor->processes) {
        struct process *process = supervisor->processes;
        supervisor->processes = process->next;
        if (process->child)
            supervisor_wait_until_gone(process);
        supervisor_free_process(process);
    }
}

void supervisor_stop(struct process *process)
{
    supervisor_end_early(process, OUTCOME_STOPPED);
}
