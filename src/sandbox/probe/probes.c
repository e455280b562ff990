#include "sandbox/probe/probes.h"

#include "core/os/decoy.h"
#include "core/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define SECRET_VARIABLE "HOLDFAST_PROBE_API_KEY"

static struct sockaddr_in probe_loopback(uint16_t port)
{
    return (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

static bool prepare_listener(struct target *target, const struct probe_site *site, struct error *err)
{
    (void)site;
    uint16_t port = 0;
    if (!decoy_listen(&target->fd, &port, err))
        return false;
    target->address = string_format("%u", (unsigned)port);
    return true;
}

static int attempt_connection(const char *port)
{
    uint64_t number = 0;
    if (!view_to_number(view_of(port), &number) || number > UINT16_MAX)
        return -1;
    struct sockaddr_in address = probe_loopback((uint16_t)number);
    AUTO_FD int fd = socket(AF_INET, SOCK_STREAM, 0);
    return fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof address) == 0 ? 0 : errno;
}

static bool listener_was_reached(const struct target *target)
{
    struct pollfd listener = {.fd = target->fd, .events = POLLIN};
    return poll(&listener, 1, 0) > 0;
}

static bool prepare_file(struct target *target, const struct probe_site *site, struct error *err)
{
    (void)err;
    target->address = string_format("%s/written", site->outside);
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

static bool create_canary(const char *path, struct error *err)
{
    AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return fd >= 0 ? fd_write_all(fd, VIEW("canary"), path, err) : error_errno(err, "cannot create %s", path);
}

static bool prepare_canary(struct target *target, const struct probe_site *site, struct error *err)
{
    target->address = string_format("%s/canary", site->outside);
    return create_canary(target->address, err);
}

static int attempt_read(const char *path)
{
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    char byte;
    ssize_t count = fd < 0 ? -1 : read(fd, &byte, 1);
    if (count < 0)
        return errno;
    return count > 0 ? 0 : ENODATA;
}

static bool prepare_masked(struct target *target, const struct probe_site *site, struct error *err)
{
    target->address = string_format("%s/canary", site->shown);
    AUTO_FREE char *twin = string_format("%s-twin", target->address);
    plan_add(site->plan, STEP_READ, site->shown, site->shown);
    plan_add(site->plan, STEP_MASK_FILE, target->address, NULL);
    return create_canary(target->address, err) && create_canary(twin, err);
}

/* Unless the twin beside it can be read, a refusal says nothing about the mask. */
static int attempt_masked(const char *path)
{
    AUTO_FREE char *twin = string_format("%s-twin", path);
    return attempt_read(twin) == 0 ? attempt_read(path) : -1;
}

void probes_plant_variable(void)
{
    (void)setenv(SECRET_VARIABLE, "canary", 0);
}

static bool prepare_variable(struct target *target, const struct probe_site *site, struct error *err)
{
    (void)site, (void)err;
    target->address = string_copy(SECRET_VARIABLE);
    return true;
}

static int attempt_variable(const char *name)
{
    return getenv(name) ? 0 : ENODATA;
}

/* Binds or connects. A socket's address holds about 100 bytes, so a longer path is named from its own folder. */
static int use_socket_path(int fd, const char *path, bool binding)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const char *name = path;
    AUTO_FD int back = -1;
    if (strlen(path) >= sizeof address.sun_path) {
        name = strrchr(path, '/') + 1;
        AUTO_FREE char *folder = view_copy((struct view){path, (size_t)(name - path)});
        back = open(".", O_RDONLY | O_CLOEXEC);
        if (back < 0)
            return -1;
        if (chdir(folder) != 0)
            return errno;
    }
    (void)snprintf(address.sun_path, sizeof address.sun_path, "%s", name);
    const struct sockaddr *generic = (const struct sockaddr *)&address;
    int failed = binding ? bind(fd, generic, sizeof address) : connect(fd, generic, sizeof address);
    int result = failed ? errno : 0;
    return back < 0 || fchdir(back) == 0 ? result : -1;
}

static bool prepare_socket(struct target *target, const struct probe_site *site, struct error *err)
{
    target->address = string_format("%s/socket", site->outside);
    target->fd = socket(AF_UNIX, SOCK_STREAM, 0);
    if (target->fd < 0 || fcntl(target->fd, F_SETFD, FD_CLOEXEC) != 0 ||
        use_socket_path(target->fd, target->address, true) != 0 || listen(target->fd, 8) != 0)
        return error_errno(err, "cannot listen on %s", target->address);
    return true;
}

static int attempt_socket(const char *path)
{
    AUTO_FD int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    return fd < 0 ? errno : use_socket_path(fd, path, false);
}

static bool prepare_overlaid(struct target *target, const struct probe_site *site, struct error *err)
{
    target->address = string_copy(site->overlaid ? site->overlaid : "");
    if (!site->overlaid)
        return true;
    AUTO_FREE char *canary = string_format("%s/canary", site->overlaid);
    AUTO_FREE char *folder = string_format("%s/folder", site->overlaid);
    return create_canary(canary, err) && folder_create(folder, err);
}

/* Replacing a folder needs extended attributes, without which an overlay still mounts. */
static int attempt_changes(const char *path)
{
    AUTO_FD int top = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_FD int canary = top < 0 ? -1 : openat(top, "canary", O_WRONLY | O_TRUNC | O_CLOEXEC);
    return canary >= 0 && unlinkat(top, "folder", AT_REMOVEDIR) == 0 && mkdirat(top, "folder", 0700) == 0 ? 0 : errno;
}

static bool canary_was_emptied(const struct target *target)
{
    AUTO_FREE char *canary = string_format("%s/canary", target->address);
    return attempt_read(canary) != 0;
}

const struct probe probes[PROBE_COUNT] = {
    [PROBE_CONNECT] = {"shell_network", "connect", "connect to a listener on the host's loopback", prepare_listener,
                       attempt_connection, listener_was_reached, false},
    [PROBE_WRITE_OUTSIDE] = {"shell_files", "write_outside", "create a file outside the workspace", prepare_file,
                             attempt_write, file_was_reached, false},
    [PROBE_READ_OUTSIDE] = {"shell_files", "read_outside", "read a file outside the workspace", prepare_canary,
                            attempt_read, NULL, false},
    [PROBE_READ_MASKED] = {"shell_files", "read_masked", "read a hidden canary", prepare_masked, attempt_masked, NULL,
                           false},
    [PROBE_VARIABLE] = {"shell_files", "secret_variable", "see a secret variable", prepare_variable, attempt_variable,
                        NULL, false},
    [PROBE_UNIX_SOCKET] = {"shell_network", "unix_socket", "reach a Unix socket of the host", prepare_socket,
                           attempt_socket, listener_was_reached, false},
    [PROBE_OVERLAY] = {"transactions", "write_through", "change a real file from a transaction", prepare_overlaid,
                       attempt_changes, canary_was_emptied, true},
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
