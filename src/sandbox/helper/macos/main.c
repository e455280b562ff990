/* holdfast-sandbox on macOS: furnishes a command's private folder, runs the command under Seatbelt, and clears up. */
#include "core/os/file.h"
#include "sandbox/helper/macos/command.h"
#include "sandbox/probe/probes.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool helper_resolve(char **path, struct error *err)
{
    char *real = realpath(*path, NULL);
    if (!real)
        return error_errno(err, "cannot resolve %s", *path);
    free(*path);
    *path = real;
    return true;
}

static bool helper_furnish(struct step *step, const char *folder, struct error *err)
{
    AUTO_FREE char *path = string_format("%s%s", folder, step->path);
    if (step->kind == STEP_TEMPORARY)
        return folder_create(path, err);
    if (step->kind != STEP_FILE && !seatbelt_step_is_moved(step))
        return true;
    AUTO_FREE char *parent = view_copy((struct view){path, (size_t)(strrchr(path, '/') - path)});
    if (!folder_create(parent, err))
        return false;
    if (step->kind == STEP_FILE)
        return file_replace(path, view_of(step->value), 0600, err);
    return helper_resolve(&step->value, err) &&
           (symlink(step->value, path) == 0 || error_errno(err, "cannot link %s", path));
}

static bool run_in(int *status, struct plan *plan, const char *folder, struct error *err)
{
    for (size_t i = 0; i < plan->step_count; i++)
        if (!helper_furnish(&plan->steps[i], folder, err))
            return false;
    AUTO_SEATBELT struct seatbelt profile = {0};
    seatbelt_generate(&profile, plan, folder);
    seatbelt_relocate(plan, folder);
    return command_run(status, plan, &profile, err);
}

static bool helper_enter(int *status, struct error *err)
{
    AUTO_PLAN struct plan plan = {0};
    if (!plan_receive(&plan, err))
        return false;
    /* Beside the mask, and so in the run's scratch folder, which takes along whatever cannot be removed here. */
    AUTO_FREE char *folder = string_format("%s-XXXXXX", plan.mask_folder);
    if (!mkdtemp(folder))
        return error_errno(err, "cannot create %s", folder);
    bool ran = helper_resolve(&folder, err) && run_in(status, &plan, folder, err);
    (void)tree_remove(AT_FDCWD, folder, NULL);
    return ran;
}

int main(int count, char **arguments)
{
    if (count >= 2 && string_equal(arguments[1], "attempt"))
        return probes_attempt_all(count - 2, arguments + 2);
    struct error err = {ERROR_USAGE, "holdfast-sandbox is started by holdfast; try `holdfast exec -- COMMAND`"};
    int status = STATUS_ERROR;
    if (count == 2 && string_equal(arguments[1], "enter") && helper_enter(&status, &err))
        return status;
    dprintf(STDERR_FILENO, "%s\n", err.message);
    return (int)error_status(&err);
}
