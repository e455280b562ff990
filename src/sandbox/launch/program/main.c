/* holdfast-launcher: starts and supervises the sandboxes of one run. It can hardly confine itself, because its
 * sandboxes inherit that, and the kernel refuses mounts below a rule on paths. It has no key and reads no output. */
#include "core/os/child.h"
#include "core/os/child_entry.h"
#include "core/os/confine/confine.h"
#include "sandbox/launch/orders.h"

#include <unistd.h>

int main(void)
{
    int fd = child_enter();
    struct loop *loop = NULL;
    if (!loop_open(&loop, NULL))
        return STATUS_ERROR;
    struct error err;
    bool confined = confine_worker(&(struct confinement){.powers = POWER_SANDBOXES}, &err);
    orders_serve(loop, fd, confined ? NULL : &err);
    _exit(STATUS_DONE);
}
