#include "core/os/file.h"
#include "core/os/process.h"

#include <stdlib.h>
#include <sys/prctl.h>

char *program_path(void)
{
    return realpath("/proc/self/exe", NULL);
}

void process_keep_private(void)
{
    prctl(PR_SET_DUMPABLE, 0);
}
