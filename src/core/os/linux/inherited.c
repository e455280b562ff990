#include "core/os/child_entry.h"

#include <sys/syscall.h>
#include <unistd.h>

void process_close_from(int first)
{
    if (syscall(SYS_close_range, first, ~0U, 0) == 0)
        return;
    for (long fd = sysconf(_SC_OPEN_MAX); fd >= first; fd--)
        close((int)fd);
}
