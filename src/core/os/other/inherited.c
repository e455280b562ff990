#include "core/os/child_entry.h"

#include <unistd.h>

void process_close_from(int first)
{
    enum { ASSUMED_LIMIT = 65536 };
    long limit = sysconf(_SC_OPEN_MAX);
    for (long fd = limit < 0 ? ASSUMED_LIMIT : limit; fd >= first; fd--)
        close((int)fd);
}
