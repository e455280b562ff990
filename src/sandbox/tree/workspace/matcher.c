#include "sandbox/tree/workspace/matcher.h"

#include "core/os/file.h"
#include "core/os/loop.h"
#include "core/os/process.h"
#include "core/proto/message.h"
#include "sandbox/reader/match.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* Descriptors in transit count against the user's limit on open files. */
enum { MAX_BATCHES = 4, MAX_PATTERN = 8192 };

struct matcher {
    const struct matcher_handlers *handlers;
    void *context;
    int socket;
    pid_t pid;
    struct watch *child; /* NULL once it is reaped */
    struct watch *input;
    struct inbox inbox;
    bool ready;
    struct strings names[MAX_BATCHES]; /* a ring: batch N is at N % MAX_BATCHES */
    size_t sent;
    size_t answered;
    int fds[MATCH_BATCH_FILES];
    size_t fd_count;
    size_t skipped;
};

static bool matcher_bad_reply(struct error *err)
{
    return error_set(err, ERROR_FAILED, "the search worker sent a malformed answer");
}

static bool take_matches(struct matcher *matcher, const struct message *message, struct error *err)
{
    if (!message_is(message, "matches") || matcher->answered == matcher->sent)
        return matcher_bad_reply(err);
    struct strings *names = &matcher->names[matcher->answered++ % MAX_BATCHES];
    struct view rest = buf_view(&message->body);
    for (struct view line, number; view_split(&rest, '\n', &line);) {
        uint64_t index;
        if (!view_split(&line, ':', &number) || !view_to_number(number, &index) || index >= names->count)
            return matcher_bad_reply(err);
        matcher->handlers->found(matcher->context, names->items[index], line);
    }
    matcher->skipped += size_min((size_t)json_integer(message->json, "skipped", 0), names->count);
    strings_free(names);
    return true;
}

static bool matcher_receive(struct matcher *matcher, struct error *err)
{
    ssize_t count = read(matcher->socket, buf_reserve(&matcher->inbox.bytes, KIB(64)), KIB(64));
    buf_commit(&matcher->inbox.bytes, count < 0 ? 0 : (size_t)count);
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR))
        return error_set(err, ERROR_FAILED, "the search worker ended early; try a simpler pattern");
    AUTO_MESSAGE struct message message = {0};
    while (inbox_next(&matcher->inbox, &message, err)) {
        if (!message.json)
            return true;
        if (message_is(&message, "failed"))
            return message_get_error(message.json, err);
        if (message_is(&message, "ready"))
            matcher->ready = true;
        else if (!take_matches(matcher, &message, err))
            return false;
    }
    return false;
}

static void matcher_on_input(void *context, int events)
{
    (void)events;
    struct matcher *matcher = context;
    struct error err = {0};
    bool received = matcher_receive(matcher, &err);
    matcher->handlers->progressed(matcher->context, received ? NULL : &err);
}

static void matcher_on_reaped(void *context, int status)
{
    (void)status;
    struct matcher *matcher = context;
    matcher->child = NULL;
}

struct matcher *matcher_start(struct loop *loop, const char *program, const char *pattern,
                              const struct matcher_handlers *handlers, void *context, struct error *err)
{
    if (strlen(pattern) > MAX_PATTERN) {
        error_format(err, ERROR_INVALID, "the pattern is longer than %d bytes", MAX_PATTERN);
        return NULL;
    }
    int ends[2];
    if (!fd_socket_pair(ends, err))
        return NULL;
    AUTO_FD int ours = ends[0];
    AUTO_FD int theirs = ends[1];
    char *const arguments[] = {"holdfast-reader", "match", (char *)pattern, NULL};
    const int fds[] = {theirs, -1, -1};
    const struct spawn spawn = {.path = program, .arguments = arguments, .fds = fds, .fd_count = COUNT_OF(fds)};
    pid_t pid;
    if (!process_spawn(&pid, &spawn, err))
        return NULL;
    fd_set_nonblocking(ours);
    struct matcher *matcher = memory_new(1, sizeof *matcher);
    *matcher = (struct matcher){.handlers = handlers, .context = context, .socket = fd_take(&ours), .pid = pid};
    matcher->child = loop_child(loop, pid, matcher_on_reaped, matcher);
    matcher->input = loop_descriptor(loop, matcher->socket, POLLIN, matcher_on_input, matcher);
    return matcher;
}

static void close_files(struct matcher *matcher)
{
    while (matcher->fd_count)
        fd_close(&matcher->fds[--matcher->fd_count]);
}

void matcher_free(struct matcher *matcher)
{
    if (!matcher)
        return;
    if (matcher->child)
        kill(matcher->pid, SIGKILL);
    watch_cancel(&matcher->child);
    watch_cancel(&matcher->input);
    fd_close(&matcher->socket);
    close_files(matcher);
    for (size_t i = 0; i < MAX_BATCHES; i++)
        strings_free(&matcher->names[i]);
    buf_free(&matcher->inbox.bytes);
    free(matcher);
}

bool matcher_has_room(const struct matcher *matcher)
{
    return matcher->ready && matcher->sent - matcher->answered < MAX_BATCHES;
}

bool matcher_add(struct matcher *matcher, int fd, const char *name, struct error *err)
{
    strings_add(&matcher->names[matcher->sent % MAX_BATCHES], name);
    matcher->fds[matcher->fd_count++] = fd;
    return matcher->fd_count < MATCH_BATCH_FILES || matcher_flush(matcher, err);
}

bool matcher_flush(struct matcher *matcher, struct error *err)
{
    if (!matcher->fd_count)
        return true;
    size_t size = matcher->fd_count * sizeof(int);
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof matcher->fds)] = {0};
    struct iovec byte = {"f", 1};
    struct msghdr request = {
        .msg_iov = &byte, .msg_iovlen = 1, .msg_control = control, .msg_controllen = (socklen_t)CMSG_SPACE(size)};
    struct cmsghdr *header = (struct cmsghdr *)control;
    *header =
        (struct cmsghdr){.cmsg_len = (socklen_t)CMSG_LEN(size), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(header), matcher->fds, size);
    bool sent = sendmsg(matcher->socket, &request, MSG_NOSIGNAL) == 1;
    close_files(matcher);
    matcher->sent++;
    return sent || error_errno(err, "cannot hand files to the search worker");
}

bool matcher_is_idle(const struct matcher *matcher)
{
    return matcher->ready && matcher->answered == matcher->sent;
}

size_t matcher_skipped(const struct matcher *matcher)
{
    return matcher->skipped;
}
