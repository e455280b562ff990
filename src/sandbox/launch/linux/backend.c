/* The Linux backend: bubblewrap, entered through holdfast-sandbox. In the reduced tier, holdfast-sandbox alone. */
#include "sandbox/launch/backend.h"

#include "sandbox/launch/linux/holder.h"
#include "sandbox/launch/linux/remedy.h"
#include "sandbox/launch/planner.h"
#include "sandbox/launch/programs.h"
#include "sandbox/launch/supervisor.h"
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
};

struct command {
    struct sandbox *sandbox;
    struct process_handlers handlers;
    void *context;
    bool direct;
    struct snapshot before;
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

static void explain(struct error *err, const struct error *cause)
{
    error_format(err, ERROR_NO_SANDBOX, "the sandbox could not be set up: %s", cause->message);
}

static void bubblewrap_probe(struct sandbox *sandbox, probes_done *done, void *context)
{
    struct probing *probing = probing_new(&sandbox->probings, sandbox->setup.loop, done, context);
    AUTO_PLAN struct plan plan = {0};
    struct error err;
    if (prepare(sandbox, &sandbox->probes, &err) && planner_bare(&sandbox->planner, &plan, &err) &&
        probing_start(probing, &sandbox->supervisor, &plan, sandbox->probes.socket, sandbox->setup.scratch, &err))
        return;
    explain(&err, &err);
    probing_fail(probing, &err);
}

static void command_output(void *context, int stream, struct view bytes)
{
    struct command *command = context;
    command->handlers.output(command->context, stream, bytes);
}

static void command_listening(void *context, int fd, uint16_t host_port)
{
    struct command *command = context;
    command->handlers.listening(command->context, fd, host_port);
}

static void command_attempted(void *context, const char *address, uint16_t port)
{
    struct command *command = context;
    command->handlers.attempted(command->context, address, port);
}

static void command_ended(void *context, struct ending *ending)
{
    struct command *command = context;
    struct error err;
    if (command->direct && ending->outcome != OUTCOME_NOT_RUN &&
        !planner_changes(&command->sandbox->planner, &ending->changes, &command->before, &err)) {
        AUTO_FREE char *warning = string_format("holdfast: what the command changed is unknown: %s\n", err.message);
        command_output(command, 2, view_of(warning));
    }
    command->handlers.ended(command->context, ending);
}

static void command_free(void *context)
{
    struct command *command = context;
    snapshot_free(&command->before);
    free(command);
}

/* Landlock can withhold a file's content, but neither its mode nor the names in a folder. */
static bool can_uphold(const struct plan *plan, struct error *err)
{
    for (size_t i = 0; plan->options[PLAN_REDUCED] && i < plan->step_count; i++)
        if (plan->steps[i].kind == STEP_MASK_FILE || plan->steps[i].kind == STEP_MASK_FOLDER)
            return error_set(
                err, ERROR_NO_SANDBOX,
                "the reduced sandbox cannot hide %s; move it out of the workspace, or use the full sandbox",
                plan->steps[i].path);
    return true;
}

static struct process *bubblewrap_launch(struct sandbox *sandbox, const struct launch *launch,
                                         const struct process_handlers *handlers, void *context, struct error *err)
{
    struct command *command = memory_new(1, sizeof *command);
    *command = (struct command){
        .sandbox = sandbox, .handlers = *handlers, .context = context, .direct = launch->access == ACCESS_DIRECT};
    AUTO_PLAN struct plan plan = {0};
    struct process *process = NULL;
    struct error cause;
    if (prepare(sandbox, &sandbox->commands, &cause) &&
        planner_command(&sandbox->planner, &plan, &command->before, launch, &cause) && can_uphold(&plan, &cause)) {
        plan.options[PLAN_REPORT_ATTEMPTS] = handlers->attempted && !sandbox->planner.reduced;
        const struct supervision supervision = {
            .plan = &plan,
            .holder = sandbox->commands.socket,
            .timeout_ms = launch->timeout_ms,
            .handlers = {command_output, command_ended, command_listening, command_attempted},
            .context = command,
            .release = command_free,
        };
        process = supervisor_start(&sandbox->supervisor, &supervision, &cause);
    }
    if (!process) {
        command_free(command);
        explain(err, &cause);
    }
    return process;
}

static const struct sandbox_ops reduced = {
    .mechanism = "Landlock and seccomp, without namespaces",
    .lacks = "a command sees the names of outside files and processes, and can change the modes and times of your "
             "files; it has no loopback, no proxy and no transactions, and cannot create or remove anything directly "
             "in a folder that holds a protected path",
    .open = reduced_open,
    .close = bubblewrap_close,
    .probe = bubblewrap_probe,
    .launch = bubblewrap_launch,
    .stop = supervisor_stop,
    .pause = supervisor_pause,
};

static const struct sandbox_ops bubblewrap = {
    .reduced = &reduced,
    .mechanism = "bubblewrap namespaces",
    .open = bubblewrap_open,
    .close = bubblewrap_close,
    .probe = bubblewrap_probe,
    .launch = bubblewrap_launch,
    .stop = supervisor_stop,
    .pause = supervisor_pause,
};

const struct sandbox_ops *const sandbox_backend = &bubblewrap;
