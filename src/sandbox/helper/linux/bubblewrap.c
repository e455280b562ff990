#include "sandbox/helper/linux/bubblewrap.h"

#include <unistd.h>

/* Each namespace is named, because --unshare-all goes on without some. With --as-pid-1, bwrap returns only when every
 * process inside is dead. */
static const char *const isolation[] = {
    "--unshare-user",    "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup",
    "--die-with-parent", "--new-session", "--as-pid-1",    "--cap-drop",    "ALL",
};

static void add_option(struct strings *arguments, const char *option, const char *source, const char *path)
{
    strings_add(arguments, option);
    if (source)
        strings_add(arguments, source);
    strings_add(arguments, path);
}

static void add_step(struct strings *arguments, const struct plan *plan, const struct step *step)
{
    const struct {
        const char *option;
        const char *source;
    } forms[STEP_KINDS] = {
        [STEP_TEMPORARY] = {"--tmpfs", NULL},
        [STEP_LINK] = {"--symlink", step->value},
        [STEP_READ] = {"--ro-bind-try", step->value},
        [STEP_WRITE] = {"--bind", step->value},
        [STEP_OVERLAY] = {"--bind", step->value},
        [STEP_COVER_FILE] = {"--ro-bind", plan->mask_file},
        [STEP_COVER_FOLDER] = {"--ro-bind", plan->mask_folder},
        [STEP_MASK_FILE] = {"--ro-bind", plan->mask_file},
        [STEP_MASK_FOLDER] = {"--ro-bind", plan->mask_folder},
        [STEP_SEAL] = {"--ro-bind", step->path},
        [STEP_PIN] = {"--bind", step->path},
        /* bwrap cannot mount on a link, and files are written from inside. */
    };
    if (forms[step->kind].option)
        add_option(arguments, forms[step->kind].option, forms[step->kind].source, step->path);
}

static void add_root(struct strings *arguments, const struct plan *plan)
{
    add_option(arguments, "--proc", NULL, "/proc");
    add_option(arguments, "--dev", NULL, "/dev");
    for (size_t i = 0; i < plan->step_count; i++)
        if (!step_is_cover(plan->steps[i].kind))
            add_step(arguments, plan, &plan->steps[i]);
    /* Last, because binding a pinned parent from the host would undo them. */
    for (size_t i = 0; i < plan->step_count; i++)
        if (step_is_cover(plan->steps[i].kind))
            add_step(arguments, plan, &plan->steps[i]);
    add_option(arguments, "--remount-ro", NULL, "/");
}

bool bubblewrap_become(const struct plan *plan, const char *root, struct error *err)
{
    AUTO_STRINGS struct strings arguments = {0};
    strings_add(&arguments, "bwrap");
    for (size_t i = 0; i < COUNT_OF(isolation); i++)
        strings_add(&arguments, isolation[i]);
    if (root) {
        /* It lifts no restriction, and the root refuses devices everywhere but on its own few. */
        add_option(&arguments, "--dev-bind", root, "/");
        add_option(&arguments, "--proc", NULL, "/proc");
    } else {
        strings_add(&arguments, "--unshare-net");
        add_root(&arguments, plan);
    }
    add_option(&arguments, "--chdir", NULL, "/");
    add_option(&arguments, "--", PLAN_HELPER_INSIDE, "init");
    char *const no_variables[] = {NULL};
    execve(plan->confiner, arguments.items, no_variables);
    return error_errno(err, "cannot start %s", plan->confiner);
}
