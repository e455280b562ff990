/* holdfast-sandbox: the parts of making a sandbox that need a process of their own. It has no privileges, and calls
 * nothing but libc and libseccomp, because every command waits for it to start twice. */
#include "core/os/child_entry.h"
#include "core/os/process.h"
#include "sandbox/helper/linux/bubblewrap.h"
#include "sandbox/helper/linux/dialler.h"
#include "sandbox/helper/linux/init.h"
#include "sandbox/helper/linux/mirroring.h"
#include "sandbox/helper/linux/mounts.h"
#include "sandbox/helper/linux/namespaces.h"
#include "sandbox/helper/linux/overlays.h"
#include "sandbox/helper/linux/reduced.h"
#include "sandbox/helper/linux/root.h"
#include "sandbox/helper/linux/view.h"
#include "sandbox/probe/probes.h"

#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

static bool helper_hold(int *status, struct error *err)
{
    *status = STATUS_DONE;
    process_close_from(DESCRIPTOR_CONTROL + 1);
    return namespaces_hold(DESCRIPTOR_CONTROL, err);
}

static bool helper_enter(int *status, struct error *err)
{
    AUTO_PLAN struct plan plan = {0};
    bool joined = false;
    if (!plan_receive(&plan, err))
        return false;
    if (plan.options[PLAN_REDUCED])
        return reduced_run(status, &plan, err);
    if (!namespaces_join(&joined, DESCRIPTOR_HOLDER, err))
        return false;
    if (joined && plan.options[PLAN_OWN_NETWORK] && !namespaces_leave_network(err))
        return false;
    AUTO_FREE char *root = NULL;
    if (!overlays_mount(&plan, joined, err) ||
        (joined &&
         !(mounts_apply_masks(&plan, err) && mirroring_apply(&plan, err) && root_assemble(&root, &plan, err))))
        return false;
    if (!joined)
        send(DESCRIPTOR_CONTROL, &(char){REPORT_NO_NAMESPACES}, 1, MSG_NOSIGNAL);
    process_close_from(DESCRIPTOR_HOLDER);
    return bubblewrap_become(&plan, root, err);
}

static bool helper_init(int *status, struct error *err)
{
    AUTO_PLAN struct plan plan = {0};
    return plan_receive(&plan, err) && init_run(status, &plan, err);
}

static const struct {
    const char *name;
    bool (*run)(int *status, struct error *err);
} stages[] = {{"hold", helper_hold}, {"enter", helper_enter}, {"init", helper_init}, {"dial", dialler_run}};

static int helper_run(int count, char **arguments)
{
    if (count >= 2 && string_equal(arguments[1], "attempt"))
        return probes_attempt_all(count - 2, arguments + 2);
    if (count == 5 && string_equal(arguments[1], "view"))
        return view_run(arguments[2], arguments[3], arguments[4]);
    struct error err = {ERROR_USAGE, "holdfast-sandbox is started by holdfast; try `holdfast exec -- COMMAND`"};
    int status = STATUS_ERROR;
    for (size_t i = 0; count == 2 && i < COUNT_OF(stages); i++)
        if (string_equal(arguments[1], stages[i].name) && stages[i].run(&status, &err))
            return status;
    dprintf(STDERR_FILENO, "%s\n", err.message);
    return (int)error_status(&err);
}

int main(int count, char **arguments)
{
    /* Without exit handlers: a sanitized build's leak check cannot trace a process that refuses debuggers. */
    _exit(helper_run(count, arguments));
}
