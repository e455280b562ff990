#include "sandbox/launch/planner.h"

#include "core/os/file.h"
#include "sandbox/launch/environment.h"
#include "sandbox/launch/programs.h"
#include "sandbox/launch/server.h"
#include "sandbox/plan/route.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void planner_free(struct planner *planner)
{
    mounts_free(&planner->mounts);
    git_settings_free(&planner->git);
}

static bool planner_make_masks(const struct plan *plan, struct error *err)
{
    AUTO_FD int file = open(plan->mask_file, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0);
    if (file < 0 && errno != EEXIST)
        return error_errno(err, "cannot create %s", plan->mask_file);
    return mkdir(plan->mask_folder, 0) == 0 || errno == EEXIST ||
           error_errno(err, "cannot create %s", plan->mask_folder);
}

static bool planner_begin(struct planner *planner, struct plan *plan, struct error *err)
{
    plan->confiner = string_copy(planner->confiner);
    plan->options[PLAN_REDUCED] = planner->setup->reduced;
    plan->mask_file = route_join(planner->setup->scratch, "mask-file");
    plan->mask_folder = route_join(planner->setup->scratch, "mask-folder");
    if (planner->ready)
        return true;
    mounts_free(&planner->mounts);
    if (!planner_make_masks(plan, err) || !mounts_survey(&planner->mounts, planner->setup, planner->helper, err))
        return false;
    git_settings_read(&planner->git, planner->setup);
    planner->ready = true;
    return true;
}

bool planner_bare(struct planner *planner, struct plan *plan, struct error *err)
{
    if (!planner_begin(planner, plan, err) || !mounts_plan(plan, &planner->mounts, planner->setup, NULL, err))
        return false;
    environment_build(&plan->environment, planner->mounts.home, NULL);
    plan->folder = string_copy(planner->mounts.home);
    return true;
}

static bool planner_is_covered(const struct plan *plan, size_t root_steps, const char *path)
{
    for (size_t i = 0; i < root_steps; i++)
        if (step_is_cover(plan->steps[i].kind) && path_within(path, plan->steps[i].path))
            return true;
    return false;
}

static bool planner_climbs(const char *path)
{
    return strstr(path, "/../") || view_ends(view_of(path), "/..");
}

/* Turns a read-only root of the workspace into an overlay. */
static bool planner_add_layer(struct plan *plan, const struct sandbox_setup *setup, const struct step *layer)
{
    AUTO_FREE char *scratch = realpath(setup->scratch, NULL);
    AUTO_FREE char *real = realpath(layer->value, NULL);
    if (!scratch || !real || !path_within(real, scratch))
        return false;
    for (struct step *step = plan->steps; step != END_OF(plan->steps, plan->step_count); step++)
        if (step->kind == STEP_READ && string_equal(step->path, layer->path)) {
            step->kind = STEP_OVERLAY;
            string_replace(&step->value, real);
            return true;
        }
    return false;
}

/* Drafts lie beside the folder that holds each run's scratch folder. Git's layers lie in the run's own. */
static bool planner_add_lower(struct plan *plan, const struct sandbox_setup *setup, const struct step *lower)
{
    AUTO_FREE char *beside = route_join(setup->scratch, "../../drafts");
    AUTO_FREE char *drafts = realpath(beside, NULL);
    AUTO_FREE char *real = realpath(lower->value, NULL);
    AUTO_FREE char *scratch = realpath(setup->scratch, NULL);
    if (!drafts || !scratch || !real || !(path_within(real, drafts) || path_within(real, scratch)))
        return false;
    plan_add(plan, STEP_LOWER, lower->path, real);
    return true;
}

/* A mirror takes the place of an overlay, so it is never mounted on the workspace itself. */
static bool planner_add_mirror(struct plan *plan, const struct sandbox_setup *setup, const struct step *mirror)
{
    AUTO_FREE char *scratch = realpath(setup->scratch, NULL);
    AUTO_FREE char *real = realpath(mirror->value, NULL);
    const char *name = scratch && real ? path_below(real, scratch) : NULL;
    for (size_t i = 0; name && string_starts(name, "mirror-") && i < plan->step_count; i++)
        if (plan->steps[i].kind == STEP_OVERLAY && string_equal(plan->steps[i].path, mirror->path)) {
            plan_add(plan, STEP_MIRROR, mirror->path, real);
            return true;
        }
    return false;
}

/* The tree worker is confined and the launcher is not, so a step of the worker's must not reach outside the workspace
 * or the folders of layers. */
static bool planner_add_masks(struct plan *plan, const struct sandbox_setup *setup, struct view masks,
                              struct error *err)
{
    AUTO_PLAN struct plan scanned = {0};
    if (!plan_decode_steps(&scanned, masks, err))
        return false;
    size_t root_steps = plan->step_count;
    for (size_t i = 0; i < scanned.step_count; i++) {
        const struct step *step = &scanned.steps[i];
        bool valid = route_in_workspace(step->path, setup->layout) && !planner_climbs(step->path);
        if (valid && step->kind == STEP_SHARE)
            plan_add(plan, STEP_SHARE, step->path, NULL);
        else if (valid && step->kind == STEP_MIRROR)
            valid = planner_add_mirror(plan, setup, step);
        else if (valid && !step_is_mask(step->kind))
            valid = step->kind == STEP_LOWER ? planner_add_lower(plan, setup, step)
                                             : step->kind == STEP_OVERLAY && planner_add_layer(plan, setup, step);
        if (!valid)
            return error_set(err, ERROR_INVALID, "the scan of the workspace gave no valid mask for %s", step->path);
        if (step_is_mask(step->kind) && !planner_is_covered(plan, root_steps, step->path))
            plan_add(plan, step->kind, step->path, NULL);
    }
    return true;
}

bool planner_command(struct planner *planner, struct plan *plan, const struct launch *launch, struct view masks,
                     struct error *err)
{
    const struct sandbox_setup *setup = planner->setup;
    if (!planner_begin(planner, plan, err) || !mounts_plan(plan, &planner->mounts, setup, launch, err) ||
        !planner_add_masks(plan, setup, masks, err))
        return false;
    git_settings_plan(plan, &planner->git, planner->mounts.home, setup->layout->roots[0].path);
    environment_build(&plan->environment, planner->mounts.home, launch->server ? NULL : setup->variables);
    plan->options[PLAN_PROXY] = launch->proxy && !planner->setup->reduced;
    plan->options[PLAN_TRAP_RENAMES] = launch->access == ACCESS_OVERLAY;
    for (size_t i = 0; i < launch->host_port_count && i < LAUNCH_MAX_HOST_PORTS; i++)
        if (launch->host_ports[i])
            *ARRAY_PUSH(plan->host_ports, plan->host_port_count) = launch->host_ports[i];
    if (launch->server)
        return server_plan(plan, setup, launch->server, err);
    plan->folder = route_join(setup->layout->roots[0].path, setup->layout->start);
    strings_add(&plan->arguments, programs_shell());
    strings_add(&plan->arguments, "-c");
    strings_add(&plan->arguments, "--");
    strings_add(&plan->arguments, launch->command);
    return true;
}
