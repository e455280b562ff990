#include "ui/headless/input.h"

#include "core/base/memory.h"

#include <poll.h>
#include <unistd.h>

/* Where there is no such flag, a peer that has stopped writing shows as POLLHUP. */
#ifndef POLLRDHUP
#define POLLRDHUP POLLHUP
#endif

enum input_state input_wait(int gate, int wait_ms)
{
    struct pollfd watched[] = {{.fd = STDIN_FILENO, .events = POLLIN}, {.fd = gate, .events = POLLRDHUP}};
    if (poll(watched, COUNT_OF(watched), wait_ms) <= 0)
        return INPUT_NONE;
    return watched[1].revents ? INPUT_RUN_ENDED : INPUT_READY;
}
