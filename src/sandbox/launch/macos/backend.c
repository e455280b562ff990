/* The macOS backend: Seatbelt, entered through holdfast-sandbox. A command has no network, so `launch.proxy` gives it
 * no listener. */
#include "sandbox/launch/backend.h"

#include "sandbox/launch/command.h"
#include "sandbox/launch/programs.h"
#include "sandbox/probe/probing.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

struct sandbox {
    struct sandbox_setup setup;
    char *helper;
    struct error missing; /* why that is NULL */
    struct planner planner;
    struct supervisor supervisor;
    struct probing *probings;
};

static int macos_nameless_file(void)
{
    FILE *file = tmpfile();
    if (!file)
        return -1;
    int fd = fcntl(fileno(file), F_DUPFD_CLOEXEC, 0);
    (void)fclose(file);
    return fd;
}

static const char *macos_remedy(bool namespaces_refused)
{
    (void)namespaces_refused;
    return "Seatbelt does not nest, so start Holdfast outside any other sandbox. See docs/platforms.md";
}

static struct sandbox *macos_open(const struct sandbox_setup *setup)
{
    struct sandbox *sandbox = memory_new(1, sizeof *sandbox);
    sandbox->setup = *setup;
    if (!programs_find_helper(&sandbox->helper, setup, &sandbox->missing))
        sandbox->helper = NULL;
    sandbox->planner =
        (struct planner){.setup = &sandbox->setup, .helper = sandbox->helper, .confiner = sandbox->helper};
    sandbox->supervisor = (struct supervisor){
        .loop = setup->loop, .helper = sandbox->helper, .nameless_file = macos_nameless_file, .remedy = macos_remedy};
    return sandbox;
}

static void macos_close(struct sandbox *sandbox)
{
    if (!sandbox)
        return;
    supervisor_close(&sandbox->supervisor);
    probing_cancel_all(&sandbox->probings);
    planner_free(&sandbox->planner);
    free(sandbox->helper);
    free(sandbox);
}

static bool macos_prepare(const struct sandbox *sandbox, struct error *err)
{
    return sandbox->helper || error_set(err, ERROR_NO_SANDBOX, "%s", sandbox->missing.message);
}

static void macos_probe(struct sandbox *sandbox, probes_done *done, void *context)
{
    struct probing *probing = probing_new(&sandbox->probings, sandbox->setup.loop, done, context);
    AUTO_PLAN struct plan plan = {0};
    struct error err;
    if (macos_prepare(sandbox, &err) && planner_bare(&sandbox->planner, &plan, &err) &&
        probing_start(probing, &sandbox->supervisor, &plan, -1, sandbox->setup.scratch, &err))
        return;
    command_explain(&err);
    probing_fail(probing, &err);
}

static struct process *macos_launch(struct sandbox *sandbox, const struct launch_request *command, struct error *err)
{
    if (macos_prepare(sandbox, err))
        return command_launch(command, &sandbox->planner, &sandbox->supervisor, -1, err);
    command_explain(err);
    return NULL;
}

static const struct sandbox_ops macos = {
    .open = macos_open,
    .close = macos_close,
    .probe = macos_probe,
    .launch = macos_launch,
};

const struct sandbox_ops *const sandbox_backend = &macos;
