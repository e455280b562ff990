#include "core/os/child_entry.h"

#include <libproc.h>
#include <stdlib.h>
#include <unistd.h>

/* The limit on descriptors may be billions, so the kernel is asked which are open. */
void process_close_from(int first)
{
    int size = proc_pidinfo(getpid(), PROC_PIDLISTFDS, 0, NULL, 0);
    AUTO_FREE struct proc_fdinfo *list = size > 0 ? memory_new((size_t)size, 1) : NULL;
    int filled = list ? proc_pidinfo(getpid(), PROC_PIDLISTFDS, 0, list, size) : 0;
    for (int i = 0; i < filled / (int)sizeof *list; i++)
        if (list[i].proc_fd >= first)
            close(list[i].proc_fd);
    for (int fd = filled > 0 ? -1 : getdtablesize(); fd >= first; fd--)
        close(fd);
}
