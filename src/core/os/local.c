#include "core/os/local.h"

#include "core/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static bool local_prepare(int fd)
{
    if (fd < 0 || fcntl(fd, F_SETFD, FD_CLOEXEC) != 0)
        return false;
    fd_set_nonblocking(fd);
    return true;
}

bool local_open(int *fd, const char *folder, const char *name, bool listening, struct error *err)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const struct sockaddr *any = (const struct sockaddr *)&address;
    (void)snprintf(address.sun_path, sizeof address.sun_path, "%s", name);
    AUTO_FD int made = socket(AF_UNIX, SOCK_STREAM, 0);
    AUTO_FD int home = open(".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (!local_prepare(made) || home < 0 || chdir(folder) != 0)
        return error_errno(err, "cannot open a socket in %s", folder);
    bool joined = listening ? bind(made, any, sizeof address) == 0 && listen(made, SOMAXCONN) == 0
                            : connect(made, any, sizeof address) == 0;
    if (!joined && errno == ECONNREFUSED)
        errno = ENOENT;
    if (fchdir(home) != 0 || !joined)
        return error_errno(err, "cannot use the socket %s/%s", folder, name);
    *fd = fd_take(&made);
    return true;
}

void local_remove(const char *folder, const char *name)
{
    AUTO_FREE char *path = string_format("%s/%s", folder, name);
    unlink(path);
}

int local_accept(struct identity *peer, int listener)
{
    AUTO_FD int made = accept(listener, NULL, NULL); /* NOLINT(android-cloexec-accept): macOS has no accept4 */
    return local_prepare(made) && local_identify(peer, made) && peer->uid == geteuid() ? fd_take(&made) : -1;
}
