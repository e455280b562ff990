/* No command runs in a draft on this platform, so nothing needs these locks. */
#include "sandbox/tree/draft/ranges.h"

bool ranges_share(int fd, int64_t start, int64_t length)
{
    (void)fd, (void)start, (void)length;
    return true;
}

bool ranges_is_shared(int fd, int64_t byte)
{
    (void)fd, (void)byte;
    return false;
}
