#include "sandbox/launch/server.h"

#include "core/base/digest.h"
#include "sandbox/launch/environment.h"
#include "sandbox/launch/mounts.h"
#include "sandbox/launch/programs.h"
#include "sandbox/plan/route.h"

#include <stdlib.h>
#include <string.h>

#define SHOW_IT "add its folder to readablePaths in your config.json"

/* A name alone would hand one program's cache to the next that takes the name. Values are left out: tokens change. */
char *server_caches(const struct sandbox_setup *setup, const struct launch_server *server)
{
    struct hasher *hasher = hasher_new();
    hasher_add(hasher, (struct view){server->name, strlen(server->name) + 1});
    for (size_t i = 0; i < server->arguments->count; i++)
        hasher_add(hasher, (struct view){server->arguments->items[i], strlen(server->arguments->items[i]) + 1});
    for (size_t i = 0; i < server->variables->count; i++)
        hasher_add(hasher, (struct view){server->variables->items[i], strcspn(server->variables->items[i], "=") + 1});
    struct digest digest = hasher_finish(hasher);
    return string_format("%s/servers/%.32s", setup->caches, digest.hex);
}

/* Where a command can write, it could plant a `node` or an `npx` that would be handed the server's variables. */
static void set_search_path(struct plan *plan, const struct sandbox_setup *setup)
{
    AUTO_STRINGS struct strings folders = {0};
    AUTO_BUF struct buf path = {0};
    route_search_path(&folders);
    for (size_t i = folders.count; i-- > 0;) {
        AUTO_ROUTE struct route route = {0};
        if (!route_find(&route, folders.items[i]) || route_is_writable(&route, setup))
            strings_remove(&folders, i);
    }
    strings_join(&path, &folders, ":");
    environment_set(&plan->environment, "PATH", path.len ? buf_string(&path) : "/usr/bin:/bin");
}

static char *server_anchored_path(const char *folder, const char *path)
{
    return path[0] == '/' ? string_copy(path) : route_join(folder, path);
}

static bool check_shown(const struct plan *plan, const char *path, struct error *err)
{
    AUTO_ROUTE struct route route = {0};
    if (!route_find(&route, path))
        return error_errno(err, "cannot find %s", path);
    for (size_t i = 0; i <= route.links.count; i++) {
        const char *part = i < route.links.count ? route.links.items[i] : route.real;
        if (!mounts_shows(plan, part))
            return error_set(err, ERROR_NO_SANDBOX, "%s lies in a place that the sandbox does not show; " SHOW_IT,
                             part);
    }
    return true;
}

static char *find_program(const struct plan *plan, const char *name, struct error *err)
{
    if (strchr(name, '/')) {
        AUTO_FREE char *path = server_anchored_path(plan->folder, name);
        if (programs_can_run(path))
            return check_shown(plan, path, err) ? string_copy(path) : NULL;
        error_format(err, ERROR_NO_SANDBOX, "%s is missing, or is not an executable file", path);
        return NULL;
    }
    error_format(err, ERROR_NO_SANDBOX,
                 "%s is not on PATH outside the workspace; install it, or give its path and, unless it is in the "
                 "workspace, " SHOW_IT,
                 name);
    struct view rest = view_of(environment_get(&plan->environment, "PATH"));
    for (struct view folder; view_split(&rest, ':', &folder);) {
        AUTO_FREE char *path = string_format("%.*s/%s", VIEW_ARGS(folder), name);
        if (view_starts(folder, "/") && programs_can_run(path) && check_shown(plan, path, err))
            return string_copy(path);
    }
    return NULL;
}

bool server_plan(struct plan *plan, const struct sandbox_setup *setup, const struct launch_server *server,
                 struct error *err)
{
    if (!server->arguments->count)
        return error_set(err, ERROR_INVALID, "the server has no program");
    plan->options[PLAN_INPUT] = true;
    plan->options[PLAN_OWN_NETWORK] = true;
    set_search_path(plan, setup);
    for (size_t i = 0; i < server->variables->count; i++)
        environment_assign(&plan->environment, server->variables->items[i]);
    plan->folder = server_anchored_path(setup->layout->roots[0].path, server->folder ? server->folder : "");
    if (!check_shown(plan, plan->folder, err))
        return false;
    struct error missing = {0};
    AUTO_FREE char *program = find_program(plan, server->arguments->items[0], &missing);
    if (!program)
        return error_set(err, missing.kind, "%s", missing.message);
    strings_extend(&plan->arguments, server->arguments);
    string_replace(&plan->arguments.items[0], program);
    return true;
}
