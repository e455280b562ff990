#include "sandbox/helper/linux/home.h"

#include "sandbox/launch/route.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>

static bool is_cache(const struct step *step)
{
    return step->kind == STEP_WRITE && !string_equal(step->path, step->value);
}

/* The temporary folder that holds the first cache, or NULL. Steps come parents first. */
static struct step *find_home(const struct plan *plan)
{
    for (size_t cache = 0; cache < plan->step_count; cache++)
        for (size_t i = cache; is_cache(&plan->steps[cache]) && i-- > 0;)
            if (route_within(plan->steps[cache].path, plan->steps[i].path))
                return plan->steps[i].kind == STEP_TEMPORARY ? &plan->steps[i] : NULL;
    return NULL;
}

static bool bind_cache(const char *stage, const char *below, const char *source)
{
    AUTO_FREE char *target = string_format("%s%s/", stage, below);
    for (char *slash = target + strlen(stage); (slash = strchr(slash + 1, '/')) != NULL; *slash = '/') {
        *slash = '\0';
        if (mkdir(target, 0755) != 0 && errno != EEXIST)
            return false;
    }
    return mount(source, target, NULL, MS_BIND | MS_REC, NULL) == 0;
}

bool home_assemble(struct plan *plan, struct error *err)
{
    struct step *home = find_home(plan);
    if (!home)
        return true;
    /* Beside the masks, in the run's private folder. */
    AUTO_FREE char *stage =
        string_format("%.*s/home", (int)(strrchr(plan->mask_folder, '/') - plan->mask_folder), plan->mask_folder);
    if ((mkdir(stage, 0700) != 0 && errno != EEXIST) ||
        mount("tmpfs", stage, "tmpfs", MS_NOSUID | MS_NODEV, "mode=0755") != 0)
        return error_errno(err, "cannot mount a home folder on %s", stage);
    for (size_t i = plan->step_count; plan->steps + --i > home;) {
        struct step *step = &plan->steps[i];
        if (!is_cache(step) || !route_within(step->path, home->path))
            continue;
        if (!bind_cache(stage, step->path + strlen(home->path), step->value))
            return error_errno(err, "cannot mount the cache %s", step->value);
        free(step->path);
        free(step->value);
        memmove(step, step + 1, (--plan->step_count - i) * sizeof *step);
    }
    home->kind = STEP_WRITE;
    string_replace(&home->value, stage);
    return true;
}
