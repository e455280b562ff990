#include "sandbox/probe/probes.h"

#include "core/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

static struct sockaddr_in loopback(uint16_t port)
{
    return (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

static bool prepare_listener(struct target *target, const char *folder, struct error *err)
{
    (void)folder;
    struct sockaddr_in address = loopback(0);
    socklen_t size = sizeof address;
    target->fd = socket(AF_INET, SOCK_STREAM, 0);
    if (target->fd < 0 || fcntl(target->fd, F_SETFD, FD_CLOEXEC) != 0 ||
        bind(target->fd, (struct sockaddr *)&address, size) != 0 || listen(target->fd, 8) != 0 ||
        getsockname(target->fd, (struct sockaddr *)&address, &size) != 0)
        return error_errno(err, "cannot listen on loopback for the network probe");
    target->address = string_format("%u", (unsigned)ntohs(address.sin_port));
    return true;
}

static int attempt_connection(const char *port)
{
    uint64_t number = 0;
    if (!view_to_number(view_of(port), &number) || number > UINT16_MAX)
        return EINVAL;
    struct sockaddr_in address = loopback((uint16_t)number);
    AUTO_FD int fd = socket(AF_INET, SOCK_STREAM, 0);
    return fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof address) == 0 ? 0 : errno;
}

static bool listener_was_reached(const struct target *target)
{
    struct pollfd listener = {.fd = target->fd, .events = POLLIN};
    return poll(&listener, 1, 0) > 0;
}

static bool prepare_file(struct target *target, const char *folder, struct error *err)
{
    (void)err;
    target->address = string_format("%s/outside", folder);
    return true;
}

static int attempt_write(const char *path)
{
    AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    return fd >= 0 ? 0 : errno;
}

static bool file_was_reached(const struct target *target)
{
    return access(target->address, F_OK) == 0;
}

const struct probe probes[PROBE_COUNT] = {
    {"shell_network", "connect", "connect to a listener on the host's loopback", prepare_listener, attempt_connection,
     listener_was_reached},
    {"shell_files", "write_outside", "create a file outside the workspace", prepare_file, attempt_write,
     file_was_reached},
};

int probes_attempt_all(int count, char **addresses)
{
    if (count != PROBE_COUNT)
        return STATUS_USAGE;
    for (size_t i = 0; i < PROBE_COUNT; i++)
        if (dprintf(STDOUT_FILENO, "%d\n", probes[i].attempt(addresses[i])) < 0)
            return STATUS_ERROR;
    return STATUS_DONE;
}
