#include "sandbox/launch/linux/holder.h"

#include "core/os/file.h"
#include "core/os/process.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

static void holder_on_exited(void *context, int status)
{
    (void)status;
    struct holder *holder = context;
    fd_close(&holder->socket);
    *holder = (struct holder){0};
}

bool holder_start(struct holder *holder, struct loop *loop, const char *helper, struct error *err)
{
    int ends[2];
    if (holder->child)
        return true;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return error_errno(err, "cannot create a socket");
    AUTO_FD int ours = ends[0];
    AUTO_FD int theirs = ends[1];
    const int fds[] = {-1, -1, -1, theirs};
    char *const arguments[] = {"holdfast-sandbox", "hold", NULL};
    const struct spawn spawn = {.path = helper, .arguments = arguments, .fds = fds, .fd_count = COUNT_OF(fds)};
    if (!process_spawn(&holder->pid, &spawn, err))
        return false;
    holder->socket = fd_take(&ours);
    holder->child = loop_child(loop, holder->pid, holder_on_exited, holder);
    return true;
}

void holder_stop(struct holder *holder)
{
    if (!holder->child)
        return;
    kill(holder->pid, SIGKILL);
    siginfo_t information;
    while (waitid(P_PID, (id_t)holder->pid, &information, WEXITED | WNOWAIT) != 0 && errno == EINTR)
        continue;
    watch_cancel(&holder->child);
    holder_on_exited(holder, 0);
}
