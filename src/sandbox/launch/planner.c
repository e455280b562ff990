#include "sandbox/launch/planner.h"

#include "core/os/file.h"
#include "sandbox/launch/environment.h"
#include "sandbox/launch/programs.h"
#include "sandbox/launch/server.h"
#include "sandbox/launch/shields.h"
#include "sandbox/launch/writable.h"
#include "sandbox/plan/route.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

void planner_free(struct planner *planner)
{
    scenery_free(&planner->scenery);
    git_settings_free(&planner->git);
    listing_free(&planner->listing);
}

static bool make_masks(const struct plan *plan, struct error *err)
{
    AUTO_FD int file = open(plan->mask_file, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0);
    if (file < 0 && errno != EEXIST)
        return error_errno(err, "cannot create %s", plan->mask_file);
    return mkdir(plan->mask_folder, 0) == 0 || errno == EEXIST ||
           error_errno(err, "cannot create %s", plan->mask_folder);
}

static bool begin(struct planner *planner, struct plan *plan, struct error *err)
{
    plan->confiner = string_copy(planner->confiner);
    plan->options[PLAN_REDUCED] = planner->reduced;
    plan->mask_file = route_join(planner->setup->scratch, "mask-file");
    plan->mask_folder = route_join(planner->setup->scratch, "mask-folder");
    if (planner->ready)
        return true;
    scenery_free(&planner->scenery);
    if (!make_masks(plan, err) || !scenery_survey(&planner->scenery, planner->setup, planner->helper, err))
        return false;
    git_settings_read(&planner->git, planner->setup);
    planner->ready = true;
    return true;
}

bool planner_bare(struct planner *planner, struct plan *plan, struct error *err)
{
    if (!begin(planner, plan, err) || !scenery_plan(plan, &planner->scenery, planner->setup, NULL, err))
        return false;
    environment_build(&plan->environment, planner->scenery.home, NULL);
    plan->folder = string_copy(planner->scenery.home);
    return true;
}

bool planner_refresh(struct planner *planner, enum refresh depth, struct error *err)
{
    if (planner->owed)
        snapshot_take(planner->owed, &planner->listing);
    planner->owed = NULL;
    return listing_refresh(&planner->listing, planner->setup->layout, planner->setup->rules, depth, err);
}

const struct entry *planner_listed(const struct planner *planner, const struct snapshot *before)
{
    return planner->owed == before ? planner->listing.roots : before->roots;
}

void planner_release(struct planner *planner, struct snapshot *before)
{
    if (planner->owed == before)
        planner->owed = NULL;
    snapshot_free(before);
}

bool planner_command(struct planner *planner, struct plan *plan, struct snapshot *before, const struct launch *launch,
                     struct error *err)
{
    const struct sandbox_setup *setup = planner->setup;
    bool direct = writable_is_direct(launch);
    if (!begin(planner, plan, err) || !writable_prepare(setup->layout, launch, err) ||
        !scenery_plan(plan, &planner->scenery, setup, launch, err) ||
        !planner_refresh(planner, direct || !route_is_local(setup->layout) ? REFRESH_STAMPS : REFRESH_NAMES, err))
        return false;
    if (direct)
        snapshot_take(before, &planner->listing);
    if (launch->writable)
        strings_extend(&before->only, launch->writable);
    if (launch->access == ACCESS_OVERLAY)
        planner->owed = before;
    shields_plan(plan, &planner->listing, setup->layout, launch);
    git_settings_plan(plan, &planner->git, planner->scenery.home, setup->layout->roots[0].path);
    environment_build(&plan->environment, planner->scenery.home, launch->server ? NULL : setup->variables);
    plan->options[PLAN_PROXY] = launch->proxy && !planner->reduced;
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

bool planner_masked(struct planner *planner, struct strings *paths, struct error *err)
{
    const struct layout *layout = planner->setup->layout;
    if (!planner_refresh(planner, route_is_local(layout) ? REFRESH_NAMES : REFRESH_STAMPS, err))
        return false;
    AUTO_PLAN struct plan plan = {0};
    shields_plan(&plan, &planner->listing, layout, &(struct launch){.access = ACCESS_READ_ONLY});
    for (size_t i = 0; i < plan.step_count; i++)
        if (plan.steps[i].kind == STEP_MASK_FILE || plan.steps[i].kind == STEP_MASK_FOLDER)
            strings_add(paths, plan.steps[i].path);
    return true;
}

/* Holdfast's own folders may lie in the workspace, where the gate writes them and no command can. */
static void drop_own_changes(struct changes *changes, const struct planner *planner)
{
    size_t kept = 0;
    for (size_t i = 0; i < changes->count; i++) {
        struct place *place = &changes->items[i].place;
        AUTO_FREE char *path = route_join(planner->setup->layout->roots[place->root].path, place->relative);
        if (scenery_is_own(&planner->scenery, path))
            place_free(place);
        else
            changes->items[kept++] = changes->items[i];
    }
    changes->count = kept;
}

bool planner_changes(struct planner *planner, struct changes *changes, const struct snapshot *before, struct error *err)
{
    if (!planner_refresh(planner, REFRESH_STAMPS, err))
        return false;
    snapshot_compare(changes, before, &planner->listing, planner->setup->layout);
    drop_own_changes(changes, planner);
    return true;
}
