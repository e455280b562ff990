#include "sandbox/tree/repository/site.h"

#include "core/os/file.h"
#include "core/proto/fields.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/git_config.h"
#include "sandbox/tree/workspace/roots.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SITES = 2000, MAX_MODULE_DEPTH = 16 };

struct site site_copy(const struct site *site)
{
    return (struct site){site->root, string_copy(site->relative), string_copy(site->name), string_copy(site->own),
                         string_copy(site->work_tree)};
}

void site_free(struct site *site)
{
    free(site->relative);
    free(site->name);
    free(site->own);
    free(site->work_tree);
    *site = (struct site){0};
}

char *site_path(const struct site *site, const struct layout *layout)
{
    return path_join(layout->roots[site->root].path, site->relative);
}

static bool site_has(int folder, const char *leaf, mode_t type)
{
    struct stat status;
    return fstatat(folder, leaf, &status, AT_SYMLINK_NOFOLLOW) == 0 && (status.st_mode & S_IFMT) == type;
}

bool site_is_repository(int folder)
{
    return folder >= 0 && site_has(folder, "HEAD", S_IFREG) && site_has(folder, "objects", S_IFDIR) &&
           site_has(folder, "refs", S_IFDIR);
}

int site_open(const struct site *site, const struct layout *layout)
{
    AUTO_FD int folder = beneath_open(layout->roots[site->root].fd, site->relative, O_DIRECTORY);
    return site_is_repository(folder) ? fd_take(&folder) : -1;
}

void site_write(struct buf *fields, const struct site *site)
{
    field_add(fields, view_of(site->root ? "1" : "0"));
    field_add(fields, view_of(site->relative));
    field_add(fields, view_of(site->own));
    field_add(fields, view_of(site->work_tree));
}

bool site_read(struct site *site, struct view *fields, const struct layout *layout)
{
    AUTO_FREE char *root = field_take(fields);
    *site = (struct site){.root = string_equal(root, "1")};
    site->relative = field_take(fields);
    site->own = field_take(fields);
    site->work_tree = field_take(fields);
    if (!*root || site->root >= layout->root_count)
        return false;
    site->name = path_join(layout->roots[site->root].prefix, site->relative);
    return true;
}

void sites_free(struct sites *sites)
{
    for (size_t i = 0; i < sites->count; i++)
        site_free(&sites->items[i]);
    free(sites->items);
    *sites = (struct sites){0};
}

const struct site *sites_find(const struct sites *sites, size_t root, const char *relative)
{
    for (size_t i = 0; i < sites->count; i++)
        if (sites->items[i].root == root && string_equal(sites->items[i].relative, relative))
            return &sites->items[i];
    return NULL;
}

void sites_add(struct sites *sites, const struct site *site)
{
    if (sites->count < MAX_SITES && !sites_find(sites, site->root, site->relative))
        *ARRAY_PUSH(sites->items, sites->count) = site_copy(site);
}

void sites_add_top(struct sites *sites, const struct layout *layout)
{
    bool outside = layout->root_count > 1;
    AUTO_FREE char *own =
        string_copy(layout->root_count > 2 ? path_below(layout->roots[2].path, layout->roots[1].path) : "");
    if (layout->repository)
        sites_add(sites, &(struct site){outside, outside ? "" : ".git", ".git", own, ""});
}

void sites_add_nested(struct sites *sites, const char *name)
{
    AUTO_FREE char *own_name = string_copy(name);
    AUTO_FREE char *work_tree = view_copy((struct view){name, path_parent_length(view_of(name))});
    sites_add(sites, &(struct site){0, own_name, own_name, "", work_tree});
}

/* The name in the workspace that core.worktree gives, going by the text alone; or NULL. */
static char *site_read_work_tree(int folder, const char *path, const struct layout *layout)
{
    AUTO_FD int fd = site_has(folder, "config", S_IFREG) ? beneath_open(folder, "config", 0) : -1;
    AUTO_BUF struct buf text = {0};
    AUTO_BUF struct buf reached = {0};
    if (fd < 0 || !fd_read_all(&text, fd, MIB(1), "a submodule's config", NULL))
        return NULL;
    AUTO_GIT_CONFIG struct git_config config = git_config_of(buf_view(&text));
    while (git_config_next(&config)) {
        if (!git_config_is(&config, "core", "worktree"))
            continue;
        struct view rest = buf_view(&config.value);
        buf_truncate(&reached, 0);
        buf_append_string(&reached, view_starts(rest, "/") ? "" : path);
        for (struct view part; view_split(&rest, '/', &part);)
            if (view_is(part, ".."))
                buf_truncate(&reached, path_parent_length(buf_view(&reached)));
            else if (part.len && !view_is(part, "."))
                buf_format(&reached, "/%.*s", VIEW_ARGS(part));
    }
    const char *name = reached.len ? path_below(buf_string(&reached), layout->roots[0].path) : NULL;
    return name && *name && !path_within(name, ".git") ? string_copy(name) : NULL;
}

struct module_search {
    struct sites *sites;
    const struct layout *layout;
    struct site parent; /* a copy, since the list moves as it grows */
    int top;
    size_t start; /* where a module's name begins in a relative path */
};

/* A submodule's name may hold slashes. One that is not checked out is taken to belong where it is named. */
/* NOLINTNEXTLINE(misc-no-recursion): the depth is capped */
static void sites_search_modules(const struct module_search *search, const char *relative, int depth)
{
    const struct root *root = &search->layout->roots[search->parent.root];
    AUTO_FD int folder = beneath_open(search->top, relative, O_DIRECTORY);
    AUTO_STRINGS struct strings names = {0};
    if (sites_find(search->sites, search->parent.root, relative))
        return;
    if (depth && site_is_repository(folder)) {
        AUTO_FREE char *path = path_join(root->path, relative);
        CLEANUP(site_free)
        struct site site = {search->parent.root, string_copy(relative), path_join(root->prefix, relative),
                            string_copy(""), site_read_work_tree(folder, path, search->layout)};
        if (!site.work_tree)
            site.work_tree = path_join(search->parent.work_tree, relative + search->start);
        sites_add(search->sites, &site);
    } else if (folder >= 0 && depth < MAX_MODULE_DEPTH && fd_list(&names, folder, relative, NULL)) {
        for (size_t i = 0; i < names.count; i++) {
            AUTO_FREE char *inner = path_join(relative, names.items[i]);
            sites_search_modules(search, inner, depth + 1);
        }
    }
}

void sites_add_modules(struct sites *sites, const struct layout *layout, const int *folders)
{
    for (size_t i = 0; i < sites->count; i++) {
        AUTO_FREE char *own = path_join(sites->items[i].relative, sites->items[i].own);
        AUTO_FREE char *modules = path_join(own, "modules");
        struct module_search search = {sites, layout, site_copy(&sites->items[i]), folders[sites->items[i].root],
                                       strlen(modules) + 1};
        if (search.top >= 0)
            sites_search_modules(&search, modules, 0);
        site_free(&search.parent);
    }
}
