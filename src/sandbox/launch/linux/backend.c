/* The Linux backend: bubblewrap, entered through holdfast-sandbox. In the reduced tier, holdfast-sandbox alone. */
#include "sandbox/launch/backend.h"

#include "sandbox/launch/command.h"
#include "sandbox/launch/linux/dial.h"
#include "sandbox/launch/linux/holder.h"
#include "sandbox/launch/linux/remedy.h"
#include "sandbox/launch/programs.h"
#include "sandbox/probe/probing.h"
#include "sandbox/transaction/linux/harvest.h"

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

static int nameless_file(void)
{
    return memfd_create("holdfast-plan", MFD_CLOEXEC);
}

static const char *remedy(bool namespaces_refused)
{
    if (!namespaces_refused)
        return "Try again; if it persists, check that the first bwrap on PATH is the system's bubblewrap";
    return remedy_for_namespaces("");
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
    sandbox->supervisor = (struct supervisor){
        .loop = setup->loop, .helper = sandbox->helper, .nameless_file = nameless_file, .remedy = remedy};
    return sandbox;
}

static const char *reduced_remedy(bool namespaces_refused)
{
    (void)namespaces_refused;
    return "Where user namespaces are allowed, remove \"sandbox\" from your config.json to get the full sandbox";
}

static struct sandbox *reduced_open(const struct sandbox_setup *setup)
{
    struct sandbox *sandbox = bubblewrap_open(setup);
    sandbox->planner.reduced = true;
    sandbox->planner.confiner = sandbox->helper;
    sandbox->supervisor.remedy = reduced_remedy;
    sandbox->commands.socket = sandbox->probes.socket = -1;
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

static bool prepare(struct sandbox *sandbox, struct holder *holder, struct error *err)
{
    if (!sandbox->planner.confiner)
        return error_set(err, ERROR_NO_SANDBOX, "%s", sandbox->missing.message);
    return sandbox->planner.reduced || holder_start(holder, sandbox->setup.loop, sandbox->helper, err);
}

static void bubblewrap_probe(struct sandbox *sandbox, probes_done *done, void *context)
{
    struct probing *probing = probing_new(&sandbox->probings, sandbox->setup.loop, done, context);
    if (!sandbox->planner.reduced)
        probing_try_overlay(probing, &sandbox->trial);
    AUTO_PLAN struct plan plan = {0};
    struct error err;
    if (prepare(sandbox, &sandbox->probes, &err) && planner_bare(&sandbox->planner, &plan, &err) &&
        probing_start(probing, &sandbox->supervisor, &plan, sandbox->probes.socket, sandbox->setup.scratch, &err))
        return;
    command_explain(&err);
    probing_fail(probing, &err);
}

static struct process *bubblewrap_launch(struct sandbox *sandbox, const struct launch *launch,
                                         const struct process_handlers *handlers, void *context, struct error *err)
{
    if (!prepare(sandbox, &sandbox->commands, err)) {
        command_explain(err);
        return NULL;
    }
    const struct command_site site = {&sandbox->planner, &sandbox->supervisor, sandbox->commands.socket};
    return command_launch(&site, launch, handlers, context, err);
}

static bool bubblewrap_masked(struct sandbox *sandbox, struct strings *paths, struct error *err)
{
    return planner_masked(&sandbox->planner, paths, err);
}

static enum sandbox_tier bubblewrap_tier(const struct sandbox *sandbox, const char **why)
{
    *why = sandbox->planner.reduced ? "the reduced sandbox has no overlay" : sandbox->trial.obstacle.message;
    if (sandbox->planner.reduced)
        return TIER_REDUCED;
    return sandbox->trial.works ? TIER_TRANSACTIONS : TIER_DIRECT;
}

static void bubblewrap_harvest(struct harvested *harvested, struct view description, const struct layout *layout)
{
    AUTO_OVERLAY struct overlay overlay = {0};
    if (overlay_decode(&overlay, description))
        transaction_harvest(harvested, &overlay, layout);
    else
        error_format(&harvested->unlandable, ERROR_INVALID, "the description of the overlay is malformed");
}

static void bubblewrap_discard(struct view description)
{
    AUTO_OVERLAY struct overlay overlay = {0};
    if (overlay_decode(&overlay, description))
        overlay_remove(&overlay);
}

static struct dial *bubblewrap_dial(struct sandbox *sandbox, uint16_t port, dial_done *done, void *context,
                                    struct error *err)
{
    if (!prepare(sandbox, &sandbox->commands, err))
        return NULL;
    return dial_start(sandbox->setup.loop, sandbox->helper, sandbox->commands.socket, port, done, context, err);
}

static const struct sandbox_ops reduced = {
    .mechanism = "Landlock and seccomp, without namespaces",
    .lacks = "a command sees the names of outside files and processes, and can change the modes and times of your "
             "files; it has no loopback, no proxy and no transactions, and cannot create or remove anything directly "
             "in a folder that holds a protected path",
    .open = reduced_open,
    .masked = bubblewrap_masked,
    .exposed = command_exposed,
    .lost_folder = command_lost_folder,
    .close = bubblewrap_close,
    .probe = bubblewrap_probe,
    .launch = bubblewrap_launch,
    .stop = supervisor_stop,
    .pause = supervisor_pause,
    .tier = bubblewrap_tier,
};

static const struct sandbox_ops bubblewrap = {
    .reduced = &reduced,
    .mechanism = "bubblewrap namespaces",
    .open = bubblewrap_open,
    .masked = bubblewrap_masked,
    .exposed = command_exposed,
    .lost_folder = command_lost_folder,
    .feed = supervisor_feed,
    .end_input = supervisor_end_input,
    .dial = bubblewrap_dial,
    .cancel_dial = dial_cancel,
    .close = bubblewrap_close,
    .probe = bubblewrap_probe,
    .launch = bubblewrap_launch,
    .stop = supervisor_stop,
    .pause = supervisor_pause,
    .tier = bubblewrap_tier,
    .harvest = bubblewrap_harvest,
    .discard = bubblewrap_discard,
};

const struct sandbox_ops *const sandbox_backend = &bubblewrap;
