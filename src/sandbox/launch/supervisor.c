#include "sandbox/launch/supervisor.h"

#include "core/os/file.h"
#include "core/os/loop.h"
#include "core/os/process.h"
#include "sandbox/launch/feeder.h"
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
    struct feeder input;
    struct watch *reports;
    bool started;
    bool namespaces_refused;
    struct watch *child;
    struct watch *timer;
    struct buf complaint;
    enum outcome outcome; /* OUTCOME_EXITED until it is told to end */
};

static void close_stream(struct stream *stream)
{
    watch_cancel(&stream->watch);
    fd_close(&stream->fd);
}

static void process_free(struct process *process)
{
    for (size_t i = 0; i < STREAM_COUNT; i++)
        close_stream(&process->streams[i]);
    watch_cancel(&process->child);
    watch_cancel(&process->timer);
    watch_cancel(&process->reports);
    feeder_close(&process->input);
    fd_close(&process->control);
    buf_free(&process->complaint);
    if (process->supervision.release)
        process->supervision.release(process->supervision.context);
    free(process);
}

static bool read_stream(struct stream *stream)
{
    struct process *process = stream->process;
    char bytes[READ_BYTES];
    ssize_t count = stream->fd < 0 ? 0 : read(stream->fd, bytes, sizeof bytes);
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR))
        close_stream(stream);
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

static void on_readable(void *context, int events)
{
    (void)events;
    read_stream(context);
}

static bool read_report(struct process *process)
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

static void on_report(void *context, int events)
{
    (void)events;
    read_report(context);
}

static struct ending judge(const struct process *process, int status)
{
    int code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    struct ending ending = {.outcome = process->outcome, .exit_code = code};
    if (!WIFEXITED(status))
        error_format(&ending.unlandable, ERROR_FAILED, "the sandbox was killed, so its processes may still be writing");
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

static void on_exited(void *context, int status)
{
    struct process *process = context;
    process->child = NULL;
    while (read_report(process))
        continue;
    /* Bounded, because a pipe's other end may have been handed to a sandbox that still runs. */
    for (size_t i = 0; i < STREAM_COUNT; i++)
        for (int reads = 0; reads < MAX_LAST_READS && read_stream(&process->streams[i]);)
            reads++;
    struct process **link = &process->supervisor->processes;
    while (*link != process)
        link = &(*link)->next;
    *link = process->next;

    struct ending ending = judge(process, status);
    process->supervision.handlers.ended(process->supervision.context, &ending);
    changes_free(&ending.changes);
    process_free(process);
}

static void on_overdue(void *context, int detail)
{
    (void)detail;
    struct process *process = context;
    process->timer = NULL;
    kill(-process->pid, SIGKILL);
}

static void end_early(struct process *process, enum outcome outcome)
{
    if (process->outcome != OUTCOME_EXITED || !process->child)
        return;
    process->outcome = outcome;
    shutdown(process->control, SHUT_WR);
    watch_cancel(&process->timer);
    process->timer = loop_timer(process->supervisor->loop, KILL_AFTER_MS, on_overdue, process);
}

static void on_timeout(void *context, int detail)
{
    (void)detail;
    struct process *process = context;
    process->timer = NULL;
    end_early(process, OUTCOME_TIMED_OUT);
}

static bool write_plan(int *fd, const struct supervisor *supervisor, const struct plan *plan, struct error *err)
{
    AUTO_BUF struct buf bytes = {0};
    plan_encode(&bytes, plan);
    *fd = supervisor->nameless_file();
    if (*fd < 0)
        return error_errno(err, "cannot store the launch plan");
    return fd_write_all(*fd, buf_view(&bytes), "the launch plan", err);
}

static bool connect_ends(int *ours, int *theirs, bool (*make)(int[2], struct error *), struct error *err)
{
    int ends[2];
    if (!make(ends, err))
        return false;
    *ours = ends[0];
    *theirs = ends[1];
    fd_set_nonblocking(*ours);
    return true;
}

static bool spawn_helper(struct process *process, const struct supervision *supervision, struct error *err)
{
    AUTO_FD int plan = -1;
    AUTO_FD int control = -1;
    AUTO_FD int setup = -1;
    AUTO_FD int output = -1;
    AUTO_FD int errors = -1;
    AUTO_FD int input = -1;
    if (supervision->plan->options[PLAN_INPUT] && !feeder_open(&process->input, &input, process->supervisor->loop, err))
        return false;
    if (!write_plan(&plan, process->supervisor, supervision->plan, err) ||
        !connect_ends(&process->control, &control, fd_socket_pair, err) ||
        !connect_ends(&process->streams[STREAM_SETUP].fd, &setup, fd_pipe, err) ||
        !connect_ends(&process->streams[STREAM_OUTPUT].fd, &output, fd_pipe, err) ||
        !connect_ends(&process->streams[STREAM_ERRORS].fd, &errors, fd_pipe, err))
        return false;
    const int fds[DESCRIPTOR_COUNT] = {
        [STDIN_FILENO] = input,       [STDOUT_FILENO] = -1,
        [STDERR_FILENO] = setup,      [DESCRIPTOR_CONTROL] = control,
        [DESCRIPTOR_PLAN] = plan,     [DESCRIPTOR_OUTPUT] = output,
        [DESCRIPTOR_ERRORS] = errors, [DESCRIPTOR_HOLDER] = supervision->holder,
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
    *process = (struct process){.supervisor = supervisor, .control = -1, .input.fd = -1, .outcome = OUTCOME_EXITED};
    for (size_t i = 0; i < STREAM_COUNT; i++)
        process->streams[i] = (struct stream){.process = process, .fd = -1};
    if (!spawn_helper(process, supervision, err)) {
        process_free(process);
        return NULL;
    }
    process->supervision = *supervision;
    process->supervision.plan = NULL;
    for (struct stream *stream = process->streams; stream < process->streams + STREAM_COUNT; stream++)
        stream->watch = loop_descriptor(supervisor->loop, stream->fd, POLLIN, on_readable, stream);
    process->reports = loop_descriptor(supervisor->loop, process->control, POLLIN, on_report, process);
    process->child = loop_child(supervisor->loop, process->pid, on_exited, process);
    if (supervision->timeout_ms > 0)
        process->timer = loop_timer(supervisor->loop, supervision->timeout_ms, on_timeout, process);
    process->next = supervisor->processes;
    supervisor->processes = process;
    return process;
}

/* The set-up stream closes when the last of the programs that make the sandbox has gone. The loop does the reaping. */
static void wait_until_gone(const struct process *process)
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
            wait_until_gone(process);
        process_free(process);
    }
}

void *supervisor_context(const struct process *process)
{
    return process->supervision.context;
}

void supervisor_stop(struct process *process)
{
    end_early(process, OUTCOME_STOPPED);
}

bool supervisor_feed(struct process *process, struct view bytes, struct error *err)
{
    return feeder_add(&process->input, bytes, err);
}

void supervisor_end_input(struct process *process)
{
    feeder_end(&process->input);
}

void supervisor_pause(struct process *process, bool paused)
{
    watch_set_events(process->streams[STREAM_OUTPUT].watch, paused ? 0 : POLLIN);
    watch_set_events(process->streams[STREAM_ERRORS].watch, paused ? 0 : POLLIN);
}
