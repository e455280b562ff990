#include "sandbox/launch/command.h"

#include "sandbox/launch/exposure.h"
#include "sandbox/launch/writable.h"
#include "sandbox/tree/masks/overlay.h"

#include <stdio.h>
#include <stdlib.h>

struct command {
    struct planner *planner;
    struct process_handlers handlers;
    void *context;
    enum access access;
    bool direct;
    struct snapshot before;
    struct exposure exposure;
    struct overlay overlay;
};

void command_explain(struct error *err)
{
    if (err)
        error_format(err, ERROR_NO_SANDBOX, "the sandbox could not be set up: %s", err->message);
}

static void on_output(void *context, int stream, struct view bytes)
{
    struct command *command = context;
    command->handlers.output(command->context, stream, bytes);
}

static void on_listening(void *context, int fd, uint16_t host_port)
{
    struct command *command = context;
    command->handlers.listening(command->context, fd, host_port);
}

static void on_attempted(void *context, const char *address, uint16_t port)
{
    struct command *command = context;
    command->handlers.attempted(command->context, address, port);
}

static void on_running(void *context)
{
    struct command *command = context;
    if (command->handlers.running)
        command->handlers.running(command->context);
}

char *command_exposed(struct process *process)
{
    const struct command *command = supervisor_context(process);
    return exposure_find(&command->exposure, command->planner);
}

const char *command_lost_folder(struct process *process)
{
    const struct command *command = supervisor_context(process);
    return exposure_lost_folder(&command->exposure, command->planner->setup->layout);
}

static void scan(struct command *command, struct ending *ending)
{
    struct error err;
    if (planner_changes(command->planner, &ending->changes, &command->before, &err))
        return;
    AUTO_FREE char *warning = string_format("holdfast: what the command changed is unknown: %s\n", err.message);
    on_output(command, 2, view_of(warning));
}

static void on_ended(void *context, struct ending *ending)
{
    struct command *command = context;
    if (command->access != ACCESS_OVERLAY)
        ending->unlandable = (struct error){0};
    if (ending->outcome != OUTCOME_NOT_RUN && command->direct)
        scan(command, ending);
    AUTO_BUF struct buf overlay = {0};
    if (ending->outcome != OUTCOME_NOT_RUN && command->access == ACCESS_OVERLAY) {
        overlay_encode(&overlay, &command->overlay, planner_listed(command->planner, &command->before));
        overlay_free(&command->overlay);
    }
    ending->overlay = buf_view(&overlay);
    planner_release(command->planner, &command->before);
    AUTO_FREE char *exposed = exposure_find(&command->exposure, command->planner);
    (void)snprintf(ending->exposed, sizeof ending->exposed, "%s", exposed ? exposed : "");
    command->handlers.ended(command->context, ending);
}

static void command_free(void *context)
{
    struct command *command = context;
    planner_release(command->planner, &command->before);
    overlay_remove(&command->overlay);
    overlay_free(&command->overlay);
    exposure_free(&command->exposure);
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

static bool make_plan(struct plan *plan, struct command *command, const struct command_site *site,
                      const struct launch *launch, struct error *err)
{
    const struct sandbox_setup *setup = site->planner->setup;
    if (launch->server && site->holder < 0)
        return error_set(err, ERROR_NO_SANDBOX, "a stdio server needs a network of its own, which this sandbox lacks");
    if (launch->access == ACCESS_OVERLAY) {
        if (site->holder < 0)
            return error_set(err, ERROR_NO_SANDBOX, "this sandbox has no overlay");
        if (!overlay_create(&command->overlay, setup->layout, setup->scratch, err))
            return false;
    }
    if (!planner_command(site->planner, plan, &command->before, launch, err))
        return false;
    if (launch->access == ACCESS_OVERLAY)
        overlay_plan(&command->overlay, plan, setup->layout);
    if (launch->lasting)
        exposure_begin(&command->exposure, site->planner, launch);
    plan->options[PLAN_REPORT_ATTEMPTS] = command->handlers.attempted && site->holder >= 0;
    return can_uphold(plan, err);
}

struct process *command_launch(const struct command_site *site, const struct launch *launch,
                               const struct process_handlers *handlers, void *context, struct error *err)
{
    struct command *command = memory_new(1, sizeof *command);
    *command = (struct command){.planner = site->planner,
                                .handlers = *handlers,
                                .context = context,
                                .access = launch->access,
                                .direct = writable_is_direct(launch)};
    AUTO_PLAN struct plan plan = {0};
    const struct supervision supervision = {
        .plan = &plan,
        .holder = site->holder,
        .timeout_ms = launch->timeout_ms,
        .handlers = {on_output, on_ended, on_listening, on_attempted, on_running},
        .context = command,
        .release = command_free,
    };
    struct process *process =
        make_plan(&plan, command, site, launch, err) ? supervisor_start(site->supervisor, &supervision, err) : NULL;
    if (!process) {
        command_free(command);
        command_explain(err);
    }
    return process;
}
