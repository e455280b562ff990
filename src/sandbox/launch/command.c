#include "sandbox/launch/command.h"

void command_explain(struct error *err)
{
    if (err)
        error_format(err, ERROR_NO_SANDBOX, "the sandbox could not be set up: %s", err->message);
}

/* Landlock can withhold a file's content, but neither its mode nor the names in a folder. */
static bool command_can_uphold(const struct plan *plan, struct error *err)
{
    for (size_t i = 0; plan->options[PLAN_REDUCED] && i < plan->step_count; i++)
        if (plan->steps[i].kind == STEP_MASK_FILE || plan->steps[i].kind == STEP_MASK_FOLDER)
            return error_set(
                err, ERROR_NO_SANDBOX,
                "the reduced sandbox cannot hide %s; move it out of the workspace, or use the full sandbox",
                plan->steps[i].path);
    return true;
}

static bool command_plan(struct plan *plan, const struct launch_request *command, struct planner *planner, int holder,
                         struct error *err)
{
    if (command->launch->server && holder < 0)
        return error_set(err, ERROR_NO_SANDBOX, "a stdio server needs a network of its own, which this sandbox lacks");
    if (command->launch->access == ACCESS_OVERLAY && holder < 0)
        return error_set(err, ERROR_NO_SANDBOX, "this sandbox has no overlay");
    plan->options[PLAN_REPORT_ATTEMPTS] = command->handlers.attempted && holder >= 0;
    return planner_command(planner, plan, command->launch, command->masks, err) && command_can_uphold(plan, err);
}

struct process *command_launch(const struct launch_request *command, struct planner *planner,
                               struct supervisor *supervisor, int holder, struct error *err)
{
    AUTO_PLAN struct plan plan = {0};
    const struct supervision supervision = {.plan = &plan,
                                            .holder = holder,
                                            .streams = command->streams,
                                            .handlers = command->handlers,
                                            .context = command->context};
    struct process *process = NULL;
    if (command_plan(&plan, command, planner, holder, err))
        process = supervisor_start(supervisor, &supervision, err);
    if (!process)
        command_explain(err);
    return process;
}
