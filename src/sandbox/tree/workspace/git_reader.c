#include "sandbox/tree/workspace/git_reader.h"

#include "core/os/clock.h"
#include "core/os/file.h"
#include "core/os/loop.h"
#include "core/os/process.h"
#include "sandbox/reader/git/view_order.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/deputy.h"
#include "sandbox/tree/workspace/git_program.h"
#include "sandbox/tree/workspace/roots.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WAITING_LIMIT_MS = 3000, BACKGROUND_LIMIT_MS = 30000 };
/* Only a reader that the deputy started has an outcome, which stands for its exit status. */
enum { ANSWER, REMARKS, OUTCOME, STREAM_COUNT };

struct stream {
    struct git_reader *reader;
    int fd; /* -1 once it has ended */
    struct watch *watch;
    struct buf bytes;
};

struct git_reader {
    pid_t pid;
    struct stream streams[STREAM_COUNT];
    struct watch *timer;
    git_answered *done;
    void *context;
};

/* The one that holds the index: a linked work tree's own, if there is one. */
char *git_reader_directory(const struct layout *layout)
{
    const struct root *best = &layout->roots[0];
    for (size_t i = 1; i < layout->root_count; i++)
        if (strlen(layout->roots[i].prefix) > strlen(best->prefix))
            best = &layout->roots[i];
    return string_format("%s%s", best->path, *best->prefix ? "" : "/.git");
}

uint64_t workspace_index_stamp(const struct workspace *workspace)
{
    AUTO_FREE char *folder = git_reader_directory(workspace_layout(workspace));
    AUTO_FREE char *path = string_format("%s/index", folder);
    struct stat status;
    if (stat(path, &status) != 0)
        return 0;
    return (uint64_t)status_changed_ns(&status);
}

/* A process whose pipes have closed is exiting with its own status, which a signal no longer changes. */
static bool end_process(struct git_reader *reader)
{
    if (!reader->pid)
        return false;
    int status = -1;
    kill(reader->pid, SIGKILL);
    while (waitpid(reader->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    reader->pid = 0;
    return status == 0;
}

void git_reader_cancel(struct git_reader *reader)
{
    (void)end_process(reader);
    watch_cancel(&reader->timer);
    for (size_t i = 0; i < STREAM_COUNT; i++) {
        watch_cancel(&reader->streams[i].watch);
        fd_close(&reader->streams[i].fd);
        buf_free(&reader->streams[i].bytes);
    }
    free(reader);
}

static void list_arguments(struct strings *arguments, struct workspace *workspace, const struct git_question *question)
{
    const struct layout *layout = workspace_layout(workspace);
    strings_take(arguments, path_join(workspace->helpers, "holdfast-git"));
    strings_add(arguments, question->job);
    strings_take(arguments, git_reader_directory(layout));
    for (size_t i = 0; i < layout->root_count; i++)
        strings_add(arguments, layout->roots[i].path);
    if (question->objects)
        strings_add(arguments, question->objects);
}

void git_reader_list_variables(struct strings *variables)
{
    AUTO_STRINGS struct strings all = {0};
    process_environment(&all);
    for (size_t i = 0; i < all.count; i++)
        if (string_starts(all.items[i], "HOME=") || string_starts(all.items[i], "XDG_CONFIG_HOME=") ||
            string_starts(all.items[i], "GIT_CONFIG_"))
            strings_add(variables, all.items[i]);
}

static bool git_reader_spawn(struct git_reader *reader, struct workspace *workspace,
                             const struct git_question *question, char *const *environment, const int fds[3],
                             struct error *err)
{
    AUTO_STRINGS struct strings arguments = {0};
    AUTO_STRINGS struct strings variables = {0};
    AUTO_FREE char *directory = git_reader_directory(workspace_layout(workspace));
    const char *program = git_program_for(workspace->git_on_path, directory);
    list_arguments(&arguments, workspace, question);
    if (program)
        strings_take(&variables, string_format(GIT_PROGRAM_VARIABLE "=%s", program));
    for (; environment && *environment; environment++)
        strings_add(&variables, *environment);
    const struct spawn spawn = {.path = arguments.items[0],
                                .arguments = arguments.items,
                                .environment = variables.items,
                                .fds = fds,
                                .fd_count = 3};
    return process_spawn(&reader->pid, &spawn, err);
}

static bool git_reader_delegate(struct git_reader *reader, const struct workspace *workspace,
                                const struct git_question *question, const int fds[3], struct error *err)
{
    int outcome[2];
    if (!fd_pipe(outcome, err))
        return false;
    reader->streams[OUTCOME].fd = outcome[0];
    AUTO_FD int telling = outcome[1];
    AUTO_BUF struct buf request = {0};
    field_add_tagged(&request, VIEW_JOB, view_of(question->job));
    field_add_tagged(&request, VIEW_COPIES, view_of(workspace->helpers));
    buf_append(&request, question->mounts);
    return deputy_send(workspace->deputy, ERRAND_START_VIEW, buf_view(&request),
                       (int[VIEW_DESCRIPTOR_COUNT]){fds[0], fds[1], fds[2], telling}) ||
           error_errno(err, "cannot have the draft mounted for git");
}

/* The reader takes in the whole question before it touches the repository, so writing that cannot hang. */
static struct git_reader *git_reader_launch(struct workspace *workspace, const struct git_question *question,
                                            char *const *environment, struct error *err)
{
    struct git_reader *reader = memory_new(1, sizeof *reader);
    reader->streams[OUTCOME] = (struct stream){.reader = reader, .fd = -1};
    int input[2] = {-1, -1};
    int output[2] = {-1, -1};
    int errors[2] = {-1, -1};
    bool started = fd_pipe(input, err) && fd_pipe(output, err) && fd_pipe(errors, err);
    const int fds[] = {input[0], output[1], errors[1]};
    if (question->mounts.len)
        started = started && git_reader_delegate(reader, workspace, question, fds, err);
    else
        started = started && git_reader_spawn(reader, workspace, question, environment, fds, err);
    AUTO_FD int asking = input[1];
    reader->streams[ANSWER] = (struct stream){.reader = reader, .fd = output[0]};
    reader->streams[REMARKS] = (struct stream){.reader = reader, .fd = errors[0]};
    fd_close(&input[0]);
    fd_close(&output[1]);
    fd_close(&errors[1]);
    /* Where the draft could not be mounted nobody takes the question, and the outcome will say why. */
    if (started && (fd_write_all(asking, question->input, "the question for the git reader", err) || !reader->pid))
        return reader;
    git_reader_cancel(reader);
    return NULL;
}

static bool git_reader_receive(struct stream *stream, struct error *err)
{
    ssize_t count = read(stream->fd, buf_reserve(&stream->bytes, KIB(64)), KIB(64));
    buf_commit(&stream->bytes, count < 0 ? 0 : (size_t)count);
    if (count < 0 && errno != EINTR)
        return error_errno(err, "cannot hear the git reader");
    if (count == 0) {
        watch_cancel(&stream->watch);
        fd_close(&stream->fd);
    }
    return stream->bytes.len <= GIT_MAX_MESSAGE ||
           error_set(err, ERROR_LIMIT, "git's answer is over %zu MiB", GIT_MAX_MESSAGE >> 20);
}

static bool is_speaking(const struct git_reader *reader)
{
    return reader->streams[ANSWER].fd >= 0 || reader->streams[REMARKS].fd >= 0 || reader->streams[OUTCOME].fd >= 0;
}

static bool time_out(int limit_ms, struct error *err)
{
    return error_set(err, ERROR_TIMEOUT, "reading the repository took over %d seconds", limit_ms / 1000);
}

static bool git_reader_conclude(struct git_reader *reader, struct error *err)
{
    const char *outcome = buf_string(&reader->streams[OUTCOME].bytes);
    if (*outcome == VIEW_ANSWERED)
        return true;
    if (*outcome == VIEW_UNMOUNTED)
        return error_set(err, ERROR_NO_SANDBOX, "git cannot be shown the draft: %s; run git with shell", outcome + 1);
    const struct buf *said = &reader->streams[REMARKS].bytes;
    struct view cause = said->len ? view_trim(buf_view(said)) : VIEW("the git reader ended early");
    return end_process(reader) || error_set(err, ERROR_FAILED, "cannot read the repository: %.*s",
                                            VIEW_ARGS(view_slice(cause, 0, view_find_byte(cause, '\n'))));
}

static bool wait_for_answer(struct git_reader *reader, int limit_ms, struct error *err)
{
    int64_t deadline = clock_steady_ms() + limit_ms;
    while (is_speaking(reader)) {
        int64_t left = deadline - clock_steady_ms();
        if (left <= 0)
            return time_out(limit_ms, err);
        struct pollfd wanted[] = {{.fd = reader->streams[ANSWER].fd, .events = POLLIN},
                                  {.fd = reader->streams[REMARKS].fd, .events = POLLIN},
                                  {.fd = reader->streams[OUTCOME].fd, .events = POLLIN}};
        if (poll(wanted, STREAM_COUNT, (int)left) <= 0)
            continue;
        for (size_t i = 0; i < STREAM_COUNT; i++)
            if (wanted[i].revents && !git_reader_receive(&reader->streams[i], err))
                return false;
    }
    return git_reader_conclude(reader, err);
}

bool workspace_ask_git(struct workspace *workspace, struct buf *answer, const struct git_question *question,
                       struct error *err)
{
    struct git_reader *reader = git_reader_launch(workspace, question, NULL, err);
    if (!reader)
        return false;
    bool answered = wait_for_answer(reader, question->limit_ms ? question->limit_ms : WAITING_LIMIT_MS, err);
    if (answered)
        buf_append(answer, buf_view(&reader->streams[ANSWER].bytes));
    else if (reader->streams[REMARKS].bytes.len)
        workspace->git_complaints++;
    git_reader_cancel(reader);
    return answered;
}

static void git_reader_report(struct git_reader *reader, const struct error *failure)
{
    reader->done(reader->context, buf_view(&reader->streams[ANSWER].bytes), buf_view(&reader->streams[REMARKS].bytes),
                 failure);
    git_reader_cancel(reader);
}

static void git_reader_on_readable(void *context, int events)
{
    (void)events;
    struct stream *stream = context;
    struct error err;
    if (!git_reader_receive(stream, &err))
        git_reader_report(stream->reader, &err);
    else if (!is_speaking(stream->reader))
        git_reader_report(stream->reader, git_reader_conclude(stream->reader, &err) ? NULL : &err);
}

static void git_reader_on_late(void *context, int detail)
{
    (void)detail;
    struct git_reader *reader = context;
    struct error err;
    reader->timer = NULL;
    (void)time_out(BACKGROUND_LIMIT_MS, &err);
    git_reader_report(reader, &err);
}

struct git_reader *git_reader_start(struct workspace *workspace, struct loop *loop, const struct git_question *question,
                                    git_answered *done, void *context, struct error *err)
{
    AUTO_STRINGS struct strings variables = {0};
    git_reader_list_variables(&variables);
    struct git_reader *reader = git_reader_launch(workspace, question, variables.items, err);
    if (!reader)
        return NULL;
    reader->done = done;
    reader->context = context;
    reader->timer = loop_timer(loop, BACKGROUND_LIMIT_MS, git_reader_on_late, reader);
    for (struct stream *stream = reader->streams; stream < reader->streams + STREAM_COUNT; stream++)
        if (stream->fd >= 0)
            stream->watch = loop_descriptor(loop, stream->fd, POLLIN, git_reader_on_readable, stream);
    return reader;
}
