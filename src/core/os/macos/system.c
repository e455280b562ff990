#include "core/os/file.h"
#include "core/os/process.h"

#include <libproc.h>
#include <mach-o/dyld.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* From <sys/ptrace.h>, which cross-compilers lack. */
enum { DENY_ATTACH = 31 };
int ptrace(int request, pid_t pid, caddr_t address, int data);

char *program_path(void)
{
    uint32_t size = 0;
    (void)_NSGetExecutablePath(NULL, &size);
    AUTO_FREE char *path = memory_new(size + 1, 1);
    return _NSGetExecutablePath(path, &size) == 0 ? realpath(path, NULL) : NULL;
}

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

void process_keep_private(void)
{
    (void)setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    (void)ptrace(DENY_ATTACH, 0, NULL, 0);
}
