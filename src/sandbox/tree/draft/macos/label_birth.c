#include "core/os/clock.h"
#include "sandbox/tree/draft/label.h"

#include <sys/stat.h>

int64_t label_birth_ns(int folder)
{
    struct stat status;
    if (fstat(folder, &status) != 0)
        return 0;
    return (int64_t)status.st_birthtimespec.tv_sec * NS_PER_SECOND + status.st_birthtimespec.tv_nsec;
}
