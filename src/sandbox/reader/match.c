#include "sandbox/reader/match.h"

#include "core/os/channel.h"
#include "core/os/confine/confine.h"
#include "core/os/file.h"
#include "sandbox/reader/scan.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* The number of descriptors, or 0 when the gate has gone or some were lost. */
static size_t receive_files(int socket, int fds[MATCH_BATCH_FILES])
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(MATCH_BATCH_FILES * sizeof(int))];
    char byte;
    struct iovec data = {&byte, 1};
    struct msghdr request = {
        .msg_iov = &data, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
    if (recvmsg(socket, &request, 0) != 1 || (request.msg_flags & MSG_CTRUNC))
        return 0;
    const struct cmsghdr *header = CMSG_FIRSTHDR(&request);
    if (!header || header->cmsg_type != SCM_RIGHTS)
        return 0;
    size_t count = size_min((header->cmsg_len - CMSG_LEN(0)) / sizeof(int), MATCH_BATCH_FILES);
    memcpy(fds, CMSG_DATA(header), count * sizeof(int));
    return count;
}

static bool serve_batch(struct channel *gate, struct scanner *scanner)
{
    int fds[MATCH_BATCH_FILES];
    size_t count = receive_files(gate->fd, fds);
    AUTO_BUF struct buf lines = {0};
    int64_t skipped = 0;
    for (size_t i = 0; i < count; i++) {
        skipped += !scanner_search(scanner, &lines, fds[i], i);
        fd_close(&fds[i]);
    }
    AUTO_JSON cJSON *answer = message_new("matches");
    json_set_integer(answer, "skipped", skipped);
    return count && channel_send(gate, answer, buf_view(&lines));
}

int match_serve(const char *pattern)
{
    struct channel gate = {.fd = STDIN_FILENO};
    struct error err = {0};
    struct scanner *scanner = confine_self(ROLE_READER, &err) ? scanner_new(pattern, MATCH_MAX_LINES + 1, &err) : NULL;
    AUTO_JSON cJSON *greeting = message_new(scanner ? "ready" : "failed");
    if (!scanner)
        message_set_error(greeting, &err);
    if (!channel_send(&gate, greeting, VIEW("")) || !scanner)
        return STATUS_ERROR;
    while (serve_batch(&gate, scanner))
        continue;
    return STATUS_DONE;
}
