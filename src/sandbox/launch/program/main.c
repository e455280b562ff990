/* holdfast-launcher: starts and supervises the sandboxes of one run. It cannot confine itself, because its sandboxes
 * would inherit that, and the kernel refuses mounts below a Landlock rule. It has no key and reads no output. */
#include "core/os/child.h"
#include "sandbox/launch/orders.h"

#include <unistd.h>

int main(void)
{
    int fd = child_enter();
    struct loop *loop = NULL;
    if (!loop_open(&loop, NULL))
        return STATUS_ERROR;
    orders_serve(loop, fd);
    _exit(STATUS_DONE);
}
