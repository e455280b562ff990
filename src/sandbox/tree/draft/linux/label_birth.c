#include "core/os/clock.h"
#include "sandbox/tree/draft/label.h"

#include <fcntl.h>
#include <sys/stat.h>

int64_t label_birth_ns(int folder)
{
    struct statx status;
    if (statx(folder, "", AT_EMPTY_PATH, STATX_BTIME, &status) != 0 || !(status.stx_mask & STATX_BTIME))
        return 0;
    return status.stx_btime.tv_sec * NS_PER_SECOND + status.stx_btime.tv_nsec;
}
