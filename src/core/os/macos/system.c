#include "core/os/file.h"
#include "core/os/process.h"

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

void process_keep_private(void)
{
    (void)setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    (void)ptrace(DENY_ATTACH, 0, NULL, 0);
}
