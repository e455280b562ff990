#include "sandbox/launch/scenery.h"

#include "core/decide/policy/paths.h"
#include "core/os/file.h"
#include "sandbox/launch/authorities.h"
#include "sandbox/launch/server.h"
#include "sandbox/launch/toolchains.h"
#include "sandbox/launch/writable.h"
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

void scenery_free(struct scenery *scenery)
{
    plan_free(&scenery->fixed);
    free(scenery->home);
    strings_free(&scenery->own);
    *scenery = (struct scenery){0};
}

static bool shows_host(const struct step *step)
{
    return step->kind == STEP_READ || step->kind == STEP_WRITE;
}

/* The step that decides what stands at `path`: the deepest, and of equals the last. */
static const struct step *enclosing(const struct plan *plan, const char *path)
{
    const struct step *found = NULL;
    for (size_t i = 0; i < plan->step_count; i++)
        if (path_within(path, plan->steps[i].path) && (!found || path_within(plan->steps[i].path, found->path)))
            found = &plan->steps[i];
    return found;
}

bool scenery_shows(const struct plan *plan, const char *path)
{
    const struct step *step = enclosing(plan, path);
    if (step && (step->kind == STEP_LINK || step->kind == STEP_SEAL_LINK))
        return string_equal(step->path, path);
    if (step && (step->kind == STEP_SEAL || step->kind == STEP_PIN))
        return true;
    /* A temporary folder is there to start in, though it has none of the host's content. */
    if (step && step->kind == STEP_TEMPORARY)
        return string_equal(step->path, path);
    return step && shows_host(step) && string_equal(step->path, step->value);
}

static int compare_steps(const void *left, const void *right)
{
    const struct step *first = left;
    const struct step *second = right;
    int order = strcmp(first->path, second->path);
    return order ? order : (int)first->kind - (int)second->kind;
}

bool scenery_is_own(const struct scenery *scenery, const char *path)
{
    for (size_t i = 0; i < scenery->own.count; i++)
        if (path_within(path, scenery->own.items[i]))
            return true;
    return false;
}

static bool command_could_create(const char *path, const struct sandbox_setup *setup)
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
static bool find_own_folders(struct scenery *scenery, const struct sandbox_setup *setup, struct error *err)
{
    for (size_t i = 0; setup->own_folders && i < setup->own_folders->count; i++) {
        const char *folder = setup->own_folders->items[i];
        AUTO_ROUTE struct route route = {0};
        bool missing = access(folder, F_OK) != 0;
        if (missing && !command_could_create(folder, setup))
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
        strings_add(&scenery->own, route.real);
    }
    return true;
}

static void show(struct plan *wanted, const struct scenery *scenery, const struct sandbox_setup *setup,
                 const char *path)
{
    AUTO_ROUTE struct route route = {0};
    if (!route_find(&route, path) || route_is_writable(&route, setup) || scenery_is_own(scenery, route.real))
        return;
    for (size_t i = 0; i < route.links.count; i++)
        plan_add(wanted, STEP_LINK, route.links.items[i], route.texts.items[i]);
    plan_add(wanted, STEP_READ, route.real, route.real);
}

static bool home_is_shown(const struct sandbox_setup *setup, const char *home)
{
    for (size_t i = 0; setup->readable && i < setup->readable->count; i++) {
        AUTO_FREE char *real = realpath(setup->readable->items[i], NULL);
        if (real && path_within(home, real))
            return true;
    }
    return route_in_workspace(home, setup->layout);
}

bool scenery_survey(struct scenery *scenery, const struct sandbox_setup *setup, const char *helper, struct error *err)
{
    if (!find_own_folders(scenery, setup, err))
        return false;
    AUTO_ROUTE struct route home = {0};
    bool usable = route_find(&home, getenv("HOME")) && !string_equal(home.real, "/");
    scenery->home = string_copy(usable && !home_is_shown(setup, home.real) ? home.real : SPARE_HOME);

    AUTO_PLAN struct plan wanted = {0};
    for (size_t i = 0; i < COUNT_OF(temporary_folders); i++)
        plan_add(&wanted, STEP_TEMPORARY, temporary_folders[i], NULL);
    plan_add(&wanted, STEP_TEMPORARY, scenery->home, NULL);
    for (size_t i = 0; i < home.links.count; i++)
        if (!route_in_workspace(home.links.items[i], setup->layout))
            plan_add(&wanted, STEP_LINK, home.links.items[i], home.texts.items[i]);
    AUTO_STRINGS struct strings paths = {0};
    toolchains_list(&paths, setup, usable ? home.real : NULL);
    authorities_list(&paths);
    if (setup->readable)
        strings_extend(&paths, setup->readable);
    for (size_t i = 0; i < paths.count; i++)
        show(&wanted, scenery, setup, paths.items[i]);

    qsort(wanted.steps, wanted.step_count, sizeof *wanted.steps, compare_steps);
    for (size_t i = 0; i < wanted.step_count; i++) {
        const struct step *step = &wanted.steps[i];
        const struct step *outer = enclosing(&scenery->fixed, step->path);
        if (step->kind == STEP_TEMPORARY || !outer || outer->kind == STEP_TEMPORARY)
            plan_add(&scenery->fixed, step->kind, step->path, step->value);
    }
    const struct step *around = enclosing(&scenery->fixed, PLAN_HELPER_INSIDE);
    if (around && shows_host(around))
        return error_set(err, ERROR_NO_SANDBOX,
                         "all of %s cannot be shown to commands, since it holds the host's sockets; name narrower "
                         "folders in readablePaths",
                         around->path);
    plan_add(&scenery->fixed, STEP_READ, PLAN_HELPER_INSIDE, helper);
    return true;
}

static bool overlaps_a_step(const struct plan *plan, const char *path)
{
    for (size_t i = 0; i < plan->step_count; i++)
        if (path_within(plan->steps[i].path, path))
            return true;
    const struct step *outer = enclosing(plan, path);
    return !outer || outer->kind != STEP_TEMPORARY;
}

/* A cache with a mount point in it is left out: a command could turn that into a link for the next one to follow. */
static bool add_caches(struct plan *plan, const struct scenery *scenery, const struct sandbox_setup *setup,
                       const struct launch *launch, struct error *err)
{
    AUTO_FREE char *folder = launch->server ? server_caches(setup, launch->server) : string_copy(setup->caches);
    for (size_t i = 0; i < COUNT_OF(caches); i++) {
        AUTO_FREE char *source = route_join(folder, caches[i].name);
        AUTO_FREE char *path = route_join(scenery->home, caches[i].in_home);
        if (overlaps_a_step(plan, path))
            continue;
        if (access(source, F_OK) != 0 && !folder_create(source, err))
            return false;
        plan_add(plan, STEP_WRITE, path, source);
    }
    return true;
}

static void add_workspace(struct plan *plan, const struct layout *layout, const struct launch *launch)
{
    for (size_t i = 0; i < layout->root_count; i++) {
        bool writable = launch->access == ACCESS_DIRECT && (i == 0 || launch->git_writable);
        if (!route_root_is_nested(layout, i))
            plan_add(plan, writable ? STEP_WRITE : STEP_READ, layout->roots[i].path, layout->roots[i].path);
    }
}

static void cover_if_shown(struct plan *plan, const char *path)
{
    const struct step *outer = enclosing(plan, path);
    struct stat status;
    if (outer && shows_host(outer) && string_equal(outer->path, outer->value) && lstat(path, &status) == 0 &&
        !S_ISLNK(status.st_mode))
        plan_add(plan, S_ISDIR(status.st_mode) ? STEP_COVER_FOLDER : STEP_COVER_FILE, path, NULL);
}

static bool writes_directly_to(const char *path, const struct layout *layout, const struct launch *launch)
{
    for (size_t i = 0; launch->writable && i < launch->writable->count; i++) {
        AUTO_FREE char *folder = route_join(layout->roots[0].path, launch->writable->items[i]);
        if (path_within(path, folder))
            return true;
    }
    return launch->access == ACCESS_DIRECT;
}

/* A mount cannot keep a missing name from being created. An empty folder can stand there; an empty file would be read.
 */
static bool settle_absent_paths(const struct sandbox_setup *setup, const struct launch *launch, struct error *err)
{
    const struct strings *files = &setup->rules->absent_files;
    const struct strings *folders = &setup->rules->absent_folders;
    for (size_t i = 0; i < files->count; i++)
        if (writes_directly_to(files->items[i], setup->layout, launch) && access(files->items[i], F_OK) != 0)
            return error_set(err, ERROR_NO_SANDBOX,
                             "Holdfast's config or a link in its folders leads to %s, which is missing, so a command "
                             "could create it; create it yourself, or remove what leads there",
                             files->items[i]);
    for (size_t i = 0; i < folders->count; i++)
        if (writes_directly_to(folders->items[i], setup->layout, launch) && !folder_create(folders->items[i], err))
            return false;
    return true;
}

bool scenery_plan(struct plan *plan, const struct scenery *scenery, const struct sandbox_setup *setup,
                  const struct launch *launch, struct error *err)
{
    for (size_t i = 0; i < scenery->fixed.step_count; i++) {
        const struct step *step = &scenery->fixed.steps[i];
        if (!launch || !route_in_workspace(step->path, setup->layout))
            plan_add(plan, step->kind, step->path, step->value);
    }
    if (launch && !settle_absent_paths(setup, launch, err))
        return false;
    if (launch)
        add_workspace(plan, setup->layout, launch);
    if (launch)
        writable_plan(plan, setup->layout, launch);
    if (launch && (launch->keep_caches || launch->server) && !add_caches(plan, scenery, setup, launch, err))
        return false;
    qsort(plan->steps, plan->step_count, sizeof *plan->steps, compare_steps);
    for (size_t i = 0; i < scenery->own.count; i++)
        cover_if_shown(plan, scenery->own.items[i]);
    for (size_t i = 0; i < setup->rules->secrets_outside.count; i++)
        cover_if_shown(plan, setup->rules->secrets_outside.items[i]);
    for (size_t i = 0; geteuid() == 0 && i < COUNT_OF(system_secrets); i++)
        cover_if_shown(plan, system_secrets[i]);
    return true;
}
