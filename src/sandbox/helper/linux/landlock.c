#include "sandbox/helper/linux/landlock.h"

#include "core/os/confine/linux/ruleset.h"
#include "core/os/file.h"
#include "sandbox/helper/linux/mounts.h"
#include "sandbox/plan/route.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

bool landlock_covers_sockets(void)
{
    return ruleset_abi() >= ABI_SOCKETS;
}

static int create_ruleset(uint64_t rights, uint64_t scopes)
{
    return ruleset_create(rights | (landlock_covers_sockets() ? RIGHT_OUTSIDE_SOCKETS : 0), scopes);
}

static bool landlock_grant(int ruleset, const char *real_path, uint64_t rights)
{
    return ruleset_grant(ruleset, mounts_open_exactly(real_path, O_PATH), rights);
}

bool landlock_tighten(const struct plan *plan, struct error *err)
{
    /* The first version would refuse every rename from one folder to another. */
    if (ruleset_abi() < ABI_REFER)
        return true;
    const uint64_t rights = RIGHT_WRITE_FILE | RIGHT_REFER;
    AUTO_FD int ruleset = create_ruleset(rights, 0);
    bool complete = ruleset >= 0 && landlock_grant(ruleset, "/dev", rights) && landlock_grant(ruleset, "/proc", rights);
    for (size_t i = 0; complete && i < plan->step_count; i++)
        if (plan->steps[i].kind == STEP_TEMPORARY || plan->steps[i].kind == STEP_WRITE ||
            plan->steps[i].kind == STEP_OVERLAY)
            complete = ruleset_grant(ruleset, open(plan->steps[i].path, O_PATH | O_NOFOLLOW | O_CLOEXEC), rights);
    return ruleset_enforce(ruleset, complete, err);
}

static bool landlock_withholds(enum step_kind kind, uint64_t rights)
{
    if (kind == STEP_SEAL || kind == STEP_SEAL_LINK)
        return rights == RIGHTS_WRITE;
    return kind == STEP_TEMPORARY || (kind >= STEP_COVER_FILE && kind <= STEP_MASK_FOLDER);
}

/* `rights` is RIGHTS_READ or RIGHTS_WRITE. */
static bool grant_around(int ruleset, const struct plan *plan, const char *path, uint64_t rights)
{
    bool whole = true;
    for (const struct step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        if (!landlock_withholds(step->kind, rights) || !path_within(step->path, path))
            continue;
        if (string_equal(step->path, path))
            return true;
        whole = false;
    }
    if (whole)
        return landlock_grant(ruleset, path, rights);
    DIR *folder = opendir(path);
    bool complete = folder && landlock_grant(ruleset, path, rights & RIGHT_LIST);
    for (const struct dirent *entry; complete && (entry = readdir(folder)) != NULL;) {
        AUTO_FREE char *child = route_join(path, entry->d_name);
        if (entry->d_type != DT_LNK && !string_equal(entry->d_name, ".") && !string_equal(entry->d_name, ".."))
            complete = grant_around(ruleset, plan, child, rights);
    }
    if (folder)
        closedir(folder);
    return complete;
}

bool landlock_confine(const struct plan *plan, struct error *err)
{
    static const char *const devices[] = {"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"};
    if (ruleset_abi() < ABI_SCOPES)
        return error_set(err, ERROR_NO_SANDBOX,
                         "the reduced sandbox needs the Landlock of Linux 6.12 or later, without which a command could "
                         "signal Holdfast");
    AUTO_FD int ruleset =
        create_ruleset(RIGHTS_READ | RIGHTS_WRITE | RIGHT_DEVICE_CONTROL, SCOPE_ABSTRACT_SOCKETS | SCOPE_SIGNALS);
    bool complete = ruleset >= 0 && landlock_grant(ruleset, "/proc", RIGHT_READ_FILE | RIGHT_LIST);
    for (size_t i = 0; complete && i < COUNT_OF(devices); i++)
        complete = landlock_grant(ruleset, devices[i], RIGHT_READ_FILE | RIGHT_WRITE_FILE);
    for (const struct step *step = plan->steps; complete && step < plan->steps + plan->step_count; step++) {
        if (step->kind != STEP_READ && step->kind != STEP_WRITE)
            continue;
        AUTO_FREE char *real = string_equal(step->path, step->value) ? NULL : realpath(step->value, NULL);
        const char *source = real ? real : step->value;
        complete = grant_around(ruleset, plan, source, RIGHTS_READ) &&
                   (step->kind == STEP_READ || grant_around(ruleset, plan, source, RIGHTS_WRITE));
    }
    return ruleset_enforce(ruleset, complete, err);
}
