#include "sandbox/helper/linux/reduced.h"

#include "core/os/file.h"
#include "sandbox/helper/linux/init.h"
#include "sandbox/launch/environment.h"
#include "sandbox/plan/route.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHILDREN "/proc/thread-self/children"

static bool link_cache(const char *path, const char *target, struct error *err)
{
    AUTO_FREE char *parent = view_copy((struct view){path, (size_t)(strrchr(path, '/') - path)});
    return folder_create(parent, err) && (symlink(target, path) == 0 || error_errno(err, "cannot create %s", path));
}

/* Nothing can be put at another path here, so whatever the plan placed is found where it really is. */
static bool reduced_relocate(struct plan *plan, const char *folder, struct error *err)
{
    AUTO_FREE char *planned_home = string_copy(environment_get(&plan->environment, "HOME"));
    AUTO_FREE char *home = route_join(folder, "home");
    AUTO_FREE char *temporary = route_join(folder, "tmp");
    if (!folder_create(home, err) || !folder_create(temporary, err))
        return false;
    for (struct step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        if (step->kind == STEP_READ && string_equal(step->path, plan->arguments.items[0]))
            string_replace(&plan->arguments.items[0], step->value);
        if (!path_within(step->path, planned_home))
            continue;
        AUTO_FREE char *moved = string_format("%s%s", home, step->path + strlen(planned_home));
        if (step->kind == STEP_FILE)
            string_replace(&step->path, moved);
        if (step->kind == STEP_WRITE && !string_equal(step->path, step->value) && !link_cache(moved, step->value, err))
            return false;
    }
    if (string_equal(plan->folder, planned_home))
        string_replace(&plan->folder, home);
    environment_set(&plan->environment, "HOME", home);
    environment_set(&plan->environment, "TMPDIR", temporary);
    plan_add(plan, STEP_WRITE, folder, folder);
    /* Withholds the host's terminals and disks from a user who made all of / readable. */
    plan_add(plan, STEP_TEMPORARY, "/dev", NULL);
    return true;
}

/* A child's id is not reused until it is reaped here. Each one that dies leaves its own children to this process. */
static void end_descendants(void)
{
    int flags = 0;
    do {
        AUTO_BUF struct buf text = {0};
        AUTO_FD int list = open(CHILDREN, O_RDONLY | O_CLOEXEC);
        if (list < 0 || !fd_read_all(&text, list, MIB(64), CHILDREN, NULL))
            return;
        uint64_t pid = 0;
        for (struct view rest = buf_view(&text), word; view_split(&rest, ' ', &word);)
            if (view_to_number(word, &pid) && pid > 1)
                kill((pid_t)pid, SIGKILL);
        flags = text.len ? 0 : WNOHANG;
    } while (waitpid(-1, NULL, flags | __WALL) >= 0);
}

bool reduced_run(int *status, struct plan *plan, struct error *err)
{
    if (access(CHILDREN, R_OK) != 0 || prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0)
        return error_errno(err, "the reduced sandbox cannot keep track of a command's processes through " CHILDREN);
    /* Beside the masks, in the run's private folder. */
    AUTO_FREE char *pattern = string_format("%s-private-XXXXXX", plan->mask_folder);
    AUTO_FREE char *folder = mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
    if (!folder)
        return error_errno(err, "cannot create %s", pattern);
    bool done = reduced_relocate(plan, folder, err) && init_run(status, plan, err);
    end_descendants();
    /* What stays goes with the run's folder. */
    (void)!tree_remove(AT_FDCWD, folder, NULL);
    return done;
}
