#include "sandbox/launch/mounts.h"

#include "core/os/file.h"
#include "sandbox/launch/authorities.h"
#include "sandbox/launch/server.h"
#include "sandbox/launch/toolchains.h"
#include "sandbox/plan/route.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SPARE_HOME "/run/holdfast/home"

static const char *const temporary_folders[] = {"/tmp", "/var/tmp", "/dev/shm"};

/* The folders of the fresh home that last from one command to the next. */
static const struct {
    const char *name;
    const char *in_home;
} caches[] = {
    {"cache", ".cache"},          {"npm", ".npm"},      {"cargo-registry", ".cargo/registry"},
    {"cargo-git", ".cargo/git"},  {"go", "go/pkg/mod"}, {"maven", ".m2/repository"},
    {"gradle", ".gradle/caches"},
};

/* File modes keep these from most users, but not from root. */
static const char *const system_secrets[] = {"/etc/shadow",   "/etc/shadow-",     "/etc/gshadow",
                                             "/etc/gshadow-", "/etc/ssl/private", "/etc/ssh"};

void mounts_free(struct mounts *mounts)
{
    plan_free(&mounts->fixed);
    free(mounts->home);
    strings_free(&mounts->own);
    *mounts = (struct mounts){0};
}

static bool mounts_shows_host(const struct step *step)
{
    return step->kind == STEP_READ || step->kind == STEP_WRITE;
}

/* The step that decides what stands at `path`: the deepest, and of equals the last. */
static const struct step *mounts_enclosing(const struct plan *plan, const char *path)
{
    const struct step *found = NULL;
    for (size_t i = 0; i < plan->step_count; i++)
        if (path_within(path, plan->steps[i].path) && (!found || path_within(plan->steps[i].path, found->path)))
            found = &plan->steps[i];
    return found;
}

bool mounts_shows(const struct plan *plan, const char *path)
{
    const struct step *step = mounts_enclosing(plan, path);
    if (step && (step->kind == STEP_LINK || step->kind == STEP_SEAL_LINK))
        return string_equal(step->path, path);
    if (step && (step->kind == STEP_SEAL || step->kind == STEP_PIN))
        return true;
    /* A temporary folder is there to start in, though it has none of the host's content. */
    if (step && step->kind == STEP_TEMPORARY)
        return string_equal(step->path, path);
    return step && mounts_shows_host(step) && string_equal(step->path, step->value);
}

static int mounts_compare_steps(const void *left, const void *right)
{
    const struct step *first = left;
    const struct step *second = right;
    int order = strcmp(first->path, second->path);
    return order ? order : (int)first->kind - (int)second->kind;
}

static bool mounts_is_own(const struct mounts *mounts, const char *path)
{
    for (size_t i = 0; i < mounts->own.count; i++)
        if (path_within(path, mounts->own.items[i]))
            return true;
    return false;
}

static bool mounts_command_could_create(const char *path, const struct sandbox_setup *setup)
{
    AUTO_FREE char *parent = string_copy(path);
    for (char *slash; (slash = strrchr(parent, '/')) != NULL;) {
        AUTO_ROUTE struct route route = {0};
        *slash = '\0';
        if (route_find(&route, parent))
            return route_is_writable(&route, setup);
    }
    return false;
}

/* One that is missing from the workspace is created, before a command can do so with content of its choice. */
static bool mounts_find_own_folders(struct mounts *mounts, const struct sandbox_setup *setup, struct error *err)
{
    for (size_t i = 0; setup->own_folders && i < setup->own_folders->count; i++) {
        const char *folder = setup->own_folders->items[i];
        AUTO_ROUTE struct route route = {0};
        bool missing = access(folder, F_OK) != 0;
        if (missing && !mounts_command_could_create(folder, setup))
            continue;
        if (missing && !folder_create(folder, err))
            return false;
        if (!route_find(&route, folder))
            return error_errno(err, "cannot resolve %s", folder);
        for (size_t link = 0; link < route.links.count; link++)
            if (route_in_workspace(route.links.items[link], setup->layout))
                return error_set(err, ERROR_NO_SANDBOX,
                                 "Holdfast's folder %s is reached through %s, a link that a command could replace; "
                                 "work in a folder that does not hold that link",
                                 folder, route.links.items[link]);
        strings_add(&mounts->own, route.real);
    }
    return true;
}

static void mounts_show(struct plan *wanted, const struct mounts *mounts, const struct sandbox_setup *setup,
                        const char *path)
{
    AUTO_ROUTE struct route route = {0};
    if (!route_find(&route, path) || route_is_writable(&route, setup) || mounts_is_own(mounts, route.real))
        return;
    for (size_t i = 0; i < route.links.count; i++)
        plan_add(wanted, STEP_LINK, route.links.items[i], route.texts.items[i]);
    plan_add(wanted, STEP_READ, route.real, route.real);
}

static bool mounts_home_is_shown(const struct sandbox_setup *setup, const char *home)
{
    for (size_t i = 0; setup->readable && i < setup->readable->count; i++) {
        AUTO_FREE char *real = realpath(setup->readable->items[i], NULL);
        if (real && path_within(home, real))
            return true;
    }
    return route_in_workspace(home, setup->layout);
}

bool mounts_survey(struct mounts *mounts, const struct sandbox_setup *setup, const char *helper, struct error *err)
{
    if (!mounts_find_own_folders(mounts, setup, err))
        return false;
    AUTO_ROUTE struct route home = {0};
    bool usable = route_find(&home, getenv("HOME")) && !string_equal(home.real, "/");
    mounts->home = string_copy(usable && !mounts_home_is_shown(setup, home.real) ? home.real : SPARE_HOME);

    AUTO_PLAN struct plan wanted = {0};
    for (size_t i = 0; i < COUNT_OF(temporary_folders); i++)
        plan_add(&wanted, STEP_TEMPORARY, temporary_folders[i], NULL);
    plan_add(&wanted, STEP_TEMPORARY, mounts->home, NULL);
    for (size_t i = 0; i < home.links.count; i++)
        if (!route_in_workspace(home.links.items[i], setup->layout))
            plan_add(&wanted, STEP_LINK, home.links.items[i], home.texts.items[i]);
    AUTO_STRINGS struct strings paths = {0};
    toolchains_list(&paths, setup, usable ? home.real : NULL);
    authorities_list(&paths);
    if (setup->readable)
        strings_extend(&paths, setup->readable);
    for (size_t i = 0; i < paths.count; i++)
        mounts_show(&wanted, mounts, setup, paths.items[i]);

    qsort(wanted.steps, wanted.step_count, sizeof *wanted.steps, mounts_compare_steps);
    for (size_t i = 0; i < wanted.step_count; i++) {
        const struct step *step = &wanted.steps[i];
        const struct step *outer = mounts_enclosing(&mounts->fixed, step->path);
        if (step->kind == STEP_TEMPORARY || !outer || outer->kind == STEP_TEMPORARY)
            plan_add(&mounts->fixed, step->kind, step->path, step->value);
    }
    const struct step *around = mounts_enclosing(&mounts->fixed, PLAN_HELPER_INSIDE);
    if (around && mounts_shows_host(around))
        return error_set(err, ERROR_NO_SANDBOX,
                         "all of %s cannot be shown to commands, since it holds the host's sockets; name narrower "
                         "folders in readablePaths",
                         around->path);
    plan_add(&mounts->fixed, STEP_READ, PLAN_HELPER_INSIDE, helper);
    return true;
}

static bool mounts_overlaps_a_step(const struct plan *plan, const char *path)
{
    for (size_t i = 0; i < plan->step_count; i++)
        if (path_within(plan->steps[i].path, path))
            return true;
    const struct step *outer = mounts_enclosing(plan, path);
    return !outer || outer->kind != STEP_TEMPORARY;
}

/* A cache with a mount point in it is left out: a command could turn that into a link for the next one to follow. */
static bool mounts_add_caches(struct plan *plan, const struct mounts *mounts, const struct sandbox_setup *setup,
                              const struct launch *launch, struct error *err)
{
    AUTO_FREE char *folder = launch->server ? server_caches(setup, launch->server) : string_copy(setup->caches);
    for (size_t i = 0; i < COUNT_OF(caches); i++) {
        AUTO_FREE char *source = route_join(folder, caches[i].name);
        AUTO_FREE char *path = route_join(mounts->home, caches[i].in_home);
        if (mounts_overlaps_a_step(plan, path))
            continue;
        if (access(source, F_OK) != 0 && !folder_create(source, err))
            return false;
        plan_add(plan, STEP_WRITE, path, source);
    }
    return true;
}

static void mounts_add_workspace(struct plan *plan, const struct layout *layout, const struct launch *launch)
{
    for (size_t i = 0; i < layout->root_count; i++) {
        bool writable = launch->access == ACCESS_DIRECT && (i == 0 || launch->git_writable);
        if (!route_root_is_nested(layout, i))
            plan_add(plan, writable ? STEP_WRITE : STEP_READ, layout->roots[i].path, layout->roots[i].path);
    }
}

/* The real path that one of git's pointer files names after `label`, or NULL. */
static char *mounts_follow_pointer(const char *file, const char *label)
{
    AUTO_BUF struct buf text = {0};
    if (!file_read(&text, file, KIB(8), NULL) || !view_starts(buf_view(&text), label))
        return NULL;
    struct view named = view_trim(view_from(buf_view(&text), strlen(label)));
    AUTO_FREE char *path = view_starts(named, "/")
                               ? view_copy(named)
                               : string_format("%.*s/%.*s", (int)(strrchr(file, '/') - file), file, VIEW_ARGS(named));
    return realpath(path, NULL);
}

/* Git takes another work tree for gone unless it finds that one's .git file, and would prune it. So that file is shown,
 * if it does point back to this repository. */
static void mounts_add_other_work_trees(struct plan *plan, const struct mounts *mounts, const struct layout *layout)
{
    AUTO_FREE char *folder =
        route_join(layout->roots[layout->root_count > 1].path, layout->root_count > 1 ? "worktrees" : ".git/worktrees");
    AUTO_STRINGS struct strings names = {0};
    (void)!folder_list(&names, folder, NULL);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *directory = route_join(folder, names.items[i]);
        AUTO_FREE char *note = route_join(directory, "gitdir");
        AUTO_FREE char *pointer = mounts_follow_pointer(note, "");
        AUTO_FREE char *back = view_ends(view_of(pointer), "/.git") ? mounts_follow_pointer(pointer, "gitdir: ") : NULL;
        if (string_equal(back, directory) && !route_in_workspace(pointer, layout) && !mounts_is_own(mounts, pointer))
            plan_add(plan, STEP_READ, pointer, pointer);
    }
}

static void mounts_cover_if_shown(struct plan *plan, const char *path)
{
    const struct step *outer = mounts_enclosing(plan, path);
    struct stat status;
    if (outer && mounts_shows_host(outer) && string_equal(outer->path, outer->value) && lstat(path, &status) == 0 &&
        !S_ISLNK(status.st_mode))
        plan_add(plan, S_ISDIR(status.st_mode) ? STEP_COVER_FOLDER : STEP_COVER_FILE, path, NULL);
}

bool mounts_plan(struct plan *plan, const struct mounts *mounts, const struct sandbox_setup *setup,
                 const struct launch *launch, struct error *err)
{
    for (size_t i = 0; i < mounts->fixed.step_count; i++) {
        const struct step *step = &mounts->fixed.steps[i];
        if (!launch || !route_in_workspace(step->path, setup->layout))
            plan_add(plan, step->kind, step->path, step->value);
    }
    if (launch) {
        mounts_add_workspace(plan, setup->layout, launch);
        mounts_add_other_work_trees(plan, mounts, setup->layout);
    }
    if (launch && (launch->keep_caches || launch->server) && !mounts_add_caches(plan, mounts, setup, launch, err))
        return false;
    qsort(plan->steps, plan->step_count, sizeof *plan->steps, mounts_compare_steps);
    for (size_t i = 0; i < mounts->own.count; i++)
        mounts_cover_if_shown(plan, mounts->own.items[i]);
    for (size_t i = 0; setup->secrets && i < setup->secrets->count; i++)
        mounts_cover_if_shown(plan, setup->secrets->items[i]);
    for (size_t i = 0; geteuid() == 0 && i < COUNT_OF(system_secrets); i++)
        mounts_cover_if_shown(plan, system_secrets[i]);
    return true;
}
