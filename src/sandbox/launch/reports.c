#include "sandbox/launch/reports.h"

#include "core/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>

union rights {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

bool report_send(int socket, enum report kind, const struct report_detail *detail, int fd)
{
    char bytes[1 + sizeof *detail] = {(char)kind};
    if (detail)
        memcpy(bytes + 1, detail, sizeof *detail);
    struct iovec part = {bytes, detail ? sizeof bytes : 1};
    struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
    union rights rights = {.bytes = {0}};
    if (fd >= 0) {
        rights.header =
            (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(&rights.header), &fd, sizeof fd);
        message.msg_control = &rights;
        message.msg_controllen = sizeof rights;
    }
    return sendmsg(socket, &message, MSG_NOSIGNAL) == (ssize_t)part.iov_len;
}

enum reception report_receive(struct received_report *report, int socket)
{
    char kind = 0;
    union rights rights = {.bytes = {0}};
    struct msghdr message = {
        .msg_iov = &(struct iovec){&kind, 1}, .msg_iovlen = 1, .msg_control = &rights, .msg_controllen = sizeof rights};
    ssize_t count = recvmsg(socket, &message, 0);
    *report = (struct received_report){.kind = kind, .fd = -1};
    if (count <= 0)
        return count < 0 && (errno == EAGAIN || errno == EINTR) ? RECEPTION_NOT_YET : RECEPTION_END;
    if (message.msg_controllen > 0 && rights.header.cmsg_len == CMSG_LEN(sizeof report->fd)) {
        memcpy(&report->fd, CMSG_DATA(&rights.header), sizeof report->fd);
        (void)fcntl(report->fd, F_SETFD, FD_CLOEXEC);
    }
    bool detailed = kind == REPORT_LISTENING || kind == REPORT_ATTEMPTED;
    if (detailed && recv(socket, &report->detail, sizeof report->detail, 0) != (ssize_t)sizeof report->detail) {
        fd_close(&report->fd);
        return RECEPTION_END;
    }
    report->detail.address[REPORT_ADDRESS_BYTES - 1] = '\0';
    return RECEPTION_REPORT;
}
