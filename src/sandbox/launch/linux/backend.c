/* The Linux backend: bubblewrap, entered through holdfast-sandbox. In the reduced tier, holdfast-sandbox alone. */
#include "sandbox/launch/backend.h"

#include "sandbox/launch/command.h"
#include "sandbox/launch/linux/dial.h"
#include "sandbox/launch/linux/holder.h"
#include "sandbox/launch/linux/remedy.h"
#include "sandbox/launch/programs.h"
#include "sandbox/probe/probing.h"

#include <stdlib.h>
#include <sys/mman.h>

struct sandbox {
    struct sandbox_setup setup;
    char *helper;
    char *bubblewrap;
    struct error missing; /* why one of those two is NULL */
    struct planner planner;
    struct supervisor supervisor;
    struct holder commands;
    struct holder probes;
    struct probing *probings;
    struct trial trial;
};

static int bubblewrap_nameless_file(void)
{
    return memfd_create("holdfast-plan", MFD_CLOEXEC);
}

static const char *bubblewrap_remedy(bool namespaces_refused)
{
    if (!namespaces_refused)
        return "Try again; if it persists, check that the first bwrap on PATH is the system's bubblewrap";
    return remedy_for_namespaces("");
}

static const char *reduced_remedy(bool namespaces_refused)
{
    (void)namespaces_refused;
    return "Where user namespaces are allowed, remove \"sandbox\" from your config.json to get the full sandbox";
}

static struct sandbox *bubblewrap_open(const struct sandbox_setup *setup)
{
    struct sandbox *sandbox = memory_new(1, sizeof *sandbox);
    sandbox->setup = *setup;
    sandbox->trial = (struct trial){.setup = &sandbox->setup, .obstacle.message = "no overlay has been tried"};
    if (programs_find_helper(&sandbox->helper, setup, &sandbox->missing)) {
        sandbox->bubblewrap = programs_find(setup, "bwrap");
        error_format(&sandbox->missing, ERROR_NO_SANDBOX,
                     "bwrap is not on PATH outside the workspace; install the bubblewrap package");
    }
    sandbox->planner =
        (struct planner){.setup = &sandbox->setup, .helper = sandbox->helper, .confiner = sandbox->bubblewrap};
    sandbox->supervisor = (struct supervisor){.loop = setup->loop,
                                              .helper = sandbox->helper,
                                              .nameless_file = bubblewrap_nameless_file,
                                              .remedy = bubblewrap_remedy};
    if (setup->reduced) {
        sandbox->planner.confiner = sandbox->helper;
        sandbox->supervisor.remedy = reduced_remedy;
        sandbox->commands.socket = sandbox->probes.socket = -1;
    }
    return sandbox;
}

static void bubblewrap_close(struct sandbox *sandbox)
{
    if (!sandbox)
        return;
    supervisor_close(&sandbox->supervisor);
    probing_cancel_all(&sandbox->probings);
    holder_stop(&sandbox->commands);
    holder_stop(&sandbox->probes);
    planner_free(&sandbox->planner);
    free(sandbox->helper);
    free(sandbox->bubblewrap);
    free(sandbox);
}

static bool bubblewrap_prepare(struct sandbox *sandbox, struct holder *holder, struct error *err)
{
    if (!sandbox->planner.confiner)
        return error_set(err, ERROR_NO_SANDBOX, "%s", sandbox->missing.message);
    return sandbox->setup.reduced || holder_start(holder, sandbox->setup.loop, sandbox->helper, err);
}

static void bubblewrap_probe(struct sandbox *sandbox, probes_done *done, void *context)
{
    struct probing *probing = probing_new(&sandbox->probings, sandbox->setup.loop, done, context);
    if (!sandbox->setup.reduced)
        probing_try_overlay(probing, &sandbox->trial);
    AUTO_PLAN struct plan plan = {0};
    struct error err;
    if (bubblewrap_prepare(sandbox, &sandbox->probes, &err) && planner_bare(&sandbox->planner, &plan, &err) &&
        probing_start(probing, &sandbox->supervisor, &plan, sandbox->probes.socket, sandbox->setup.scratch, &err))
        return;
    command_explain(&err);
    probing_fail(probing, &err);
}

static struct process *bubblewrap_launch(struct sandbox *sandbox, const struct launch_request *command,
                                         struct error *err)
{
    if (!bubblewrap_prepare(sandbox, &sandbox->commands, err)) {
        command_explain(err);
        return NULL;
    }
    return command_launch(command, &sandbox->planner, &sandbox->supervisor, sandbox->commands.socket, err);
}

static const char *bubblewrap_overlay_obstacle(const struct sandbox *sandbox)
{
    return sandbox->trial.works ? NULL : sandbox->trial.obstacle.message;
}

static bool bubblewrap_dial(struct sandbox *sandbox, uint16_t port, sandbox_dialled *done, void *context,
                            struct error *err)
{
    return bubblewrap_prepare(sandbox, &sandbox->commands, err) &&
           dial_start(sandbox->setup.loop, sandbox->helper, sandbox->commands.socket, port, done, context, err);
}

static const struct sandbox_ops bubblewrap = {
    .open = bubblewrap_open,
    .close = bubblewrap_close,
    .probe = bubblewrap_probe,
    .launch = bubblewrap_launch,
    .dial = bubblewrap_dial,
    .overlay_obstacle = bubblewrap_overlay_obstacle,
};

const struct sandbox_ops *const sandbox_backend = &bubblewrap;
