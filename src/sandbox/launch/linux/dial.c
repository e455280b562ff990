#include "sandbox/launch/linux/dial.h"

#include "core/os/file.h"
#include "core/os/loop.h"
#include "core/os/process.h"
#include "sandbox/launch/reports.h"

#include <stdlib.h>

struct dial {
    int control;
    struct watch *watch;
    sandbox_dialled *done;
    void *context;
};

static void dial_on_report(void *context, int detail)
{
    (void)detail;
    struct dial *dial = context;
    struct received_report report;
    if (report_receive(&report, dial->control) == RECEPTION_NOT_YET)
        return;
    watch_cancel(&dial->watch);
    fd_close(&dial->control);
    struct error err;
    error_format(&err, ERROR_NETWORK, "nothing in the sandbox answers on that port");
    dial->done(dial->context, report.fd, report.fd < 0 ? &err : NULL);
    free(dial);
}

bool dial_start(struct loop *loop, const char *helper, int holder, uint16_t port, sandbox_dialled *done, void *context,
                struct error *err)
{
    int ends[2];
    if (!fd_socket_pair(ends, err))
        return false;
    AUTO_FD int ours = ends[0];
    AUTO_FD int theirs = ends[1];
    int fds[DESCRIPTOR_HOLDER + 1];
    for (size_t i = 0; i < COUNT_OF(fds); i++)
        fds[i] = -1;
    fds[DESCRIPTOR_CONTROL] = theirs;
    fds[DESCRIPTOR_HOLDER] = holder;
    char *const arguments[] = {"holdfast-sandbox", "dial", NULL};
    const struct spawn spawn = {.path = helper, .arguments = arguments, .fds = fds, .fd_count = COUNT_OF(fds)};
    pid_t pid = 0;
    if (!fd_write_all(ours, (struct view){(const char *)&port, sizeof port}, "the port", err) ||
        !process_spawn(&pid, &spawn, err))
        return false;
    loop_child(loop, pid, NULL, NULL);
    fd_set_nonblocking(ours);
    struct dial *dial = memory_new(1, sizeof *dial);
    *dial = (struct dial){.control = fd_take(&ours), .done = done, .context = context};
    dial->watch = loop_descriptor(loop, dial->control, POLLIN, dial_on_report, dial);
    return true;
}
