#include "core/os/child_entry.h"

#include "core/os/process.h"

#include <fcntl.h>
#include <signal.h>

int child_enter(void)
{
    process_keep_private();
    process_close_from(CHILD_CHANNEL_FD + 1);
    (void)fcntl(CHILD_CHANNEL_FD, F_SETFD, FD_CLOEXEC);
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    return CHILD_CHANNEL_FD;
}
