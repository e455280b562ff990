#include "core/os/file.h"
#include "core/os/process.h"

#include <stdlib.h>
#include <sys/resource.h>

char *program_path(void)
{
    static const char *const links[] = {"/proc/self/exe", "/proc/curproc/exe", "/proc/curproc/file",
                                        "/proc/self/path/a.out"};
    char *path = NULL;
    for (size_t i = 0; !path && i < COUNT_OF(links); i++)
        path = realpath(links[i], NULL);
    return path;
}

/* POSIX has no way to refuse a debugger. */
void process_keep_private(void)
{
    (void)setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}
