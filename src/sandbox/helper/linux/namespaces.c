#include "sandbox/helper/linux/namespaces.h"

#include "core/os/file.h"
#include "sandbox/helper/linux/mounts.h"

#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <poll.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

struct pair {
    int user;
    int network;
};

union rights {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(struct pair))];
};

static bool write_setting(const char *path, const char *text)
{
    AUTO_FD int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && fd_write_all(fd, view_of(text), path, NULL);
}

static bool raise_loopback(void)
{
    AUTO_FD int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING};
    return fd >= 0 && ioctl(fd, SIOCSIFFLAGS, &request) == 0;
}

/* Takes a user namespace in which this user and group stay what they are, and the `others` with it. */
static bool namespaces_unshare(int others)
{
    AUTO_FREE char *users = string_format("%u %u 1", geteuid(), geteuid());
    AUTO_FREE char *groups = string_format("%u %u 1", getegid(), getegid());
    return unshare(CLONE_NEWUSER | others) == 0 && write_setting("/proc/self/setgroups", "deny") &&
           write_setting("/proc/self/uid_map", users) && write_setting("/proc/self/gid_map", groups);
}

/* Some systems grant the namespace and refuse what it is for, so each use is tried. */
static bool namespaces_create(struct pair *pair)
{
    if (!namespaces_unshare(CLONE_NEWNET) || !raise_loopback() || !mounts_detach(NULL) || !mounts_supported())
        return false;
    pair->user = open("/proc/self/ns/user", O_RDONLY | O_CLOEXEC);
    pair->network = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
    return pair->user >= 0 && pair->network >= 0;
}

bool namespaces_hold(int gate, struct error *err)
{
    char byte = 0;
    struct pair pair;
    union rights rights = {
        .header = {.cmsg_len = CMSG_LEN(sizeof pair), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1}, .msg_iovlen = 1};
    if (namespaces_create(&pair)) {
        memcpy(CMSG_DATA(&rights.header), &pair, sizeof pair);
        message.msg_control = &rights;
        message.msg_controllen = sizeof rights;
    }
    if (sendmsg(gate, &message, MSG_NOSIGNAL) != 1)
        return error_errno(err, "cannot hand the namespaces over");
    while (read(gate, &byte, 1) < 0 && errno == EINTR)
        continue;
    return true;
}

bool namespaces_join(bool *joined, int holder, struct error *err)
{
    char byte = 0;
    union rights rights = {0};
    struct msghdr message = {
        .msg_iov = &(struct iovec){&byte, 1}, .msg_iovlen = 1, .msg_control = &rights, .msg_controllen = sizeof rights};
    /* The message would wake only one of the helpers that wait in recvmsg, but wakes all that wait in poll. */
    while (poll(&(struct pollfd){.fd = holder, .events = POLLIN}, 1, -1) < 0 && errno == EINTR)
        continue;
    if (recvmsg(holder, &message, MSG_PEEK | MSG_CMSG_CLOEXEC) != 1 || (message.msg_flags & MSG_CTRUNC))
        return error_set(err, ERROR_NO_SANDBOX, "the process that holds the namespaces did not answer");
    struct pair pair;
    *joined = message.msg_controllen > 0 && rights.header.cmsg_len == CMSG_LEN(sizeof pair);
    if (!*joined)
        return true;
    memcpy(&pair, CMSG_DATA(&rights.header), sizeof pair);
    AUTO_FD int user = pair.user;
    AUTO_FD int network = pair.network;
    /* The user namespace first: it gives the right to join the other. */
    if (setns(user, CLONE_NEWUSER) != 0 || setns(network, CLONE_NEWNET) != 0)
        return error_errno(err, "cannot join the run's namespaces");
    return mounts_detach(err);
}

bool namespaces_enter_own(struct error *err)
{
    return (namespaces_unshare(0) || error_errno(err, "cannot create a user namespace")) && mounts_detach(err);
}

bool namespaces_leave_network(struct error *err)
{
    return (unshare(CLONE_NEWNET) == 0 && raise_loopback()) || error_errno(err, "cannot create a network namespace");
}
