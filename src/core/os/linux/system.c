#include "core/os/file.h"
#include "core/os/process.h"

#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

char *program_path(void)
{
    return realpath("/proc/self/exe", NULL);
}

void process_close_from(int first)
{
    if (syscall(SYS_close_range, first, ~0U, 0) == 0)
        return;
    for (long fd = sysconf(_SC_OPEN_MAX); fd >= first; fd--)
        close((int)fd);
}

void process_keep_private(void)
{
    prctl(PR_SET_DUMPABLE, 0);
}
