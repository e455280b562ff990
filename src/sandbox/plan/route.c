#include "sandbox/plan/route.h"

#include "sandbox/tree/workspace/beneath.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

void route_free(struct route *route)
{
    free(route->real);
    strings_free(&route->links);
    strings_free(&route->texts);
    *route = (struct route){0};
}

static void drop_last_name(struct buf *path)
{
    const char *slash = strrchr(buf_string(path), '/');
    buf_truncate(path, slash ? (size_t)(slash - buf_string(path)) : 0);
}

static bool route_follow(struct route *route, struct buf *reached, struct view rest)
{
    for (struct view name; view_split(&rest, '/', &name);) {
        if (view_is(name, ".."))
            drop_last_name(reached);
        if (!name.len || view_is(name, ".") || view_is(name, ".."))
            continue;
        buf_format(reached, "/%.*s", VIEW_ARGS(name));
        char text[PATH_MAX];
        ssize_t length = readlink(buf_string(reached), text, sizeof text - 1);
        if (length < 0 && errno == EINVAL)
            continue;
        if (length <= 0 || route->links.count == MAX_LINKS)
            return false;
        text[length] = '\0';
        strings_add(&route->links, buf_string(reached));
        strings_add(&route->texts, text);
        drop_last_name(reached);
        if (text[0] == '/')
            buf_truncate(reached, 0);
        if (!route_follow(route, reached, view_of(text)))
            return false;
    }
    return true;
}

bool route_find(struct route *route, const char *path)
{
    AUTO_BUF struct buf reached = {0};
    if (!path || path[0] != '/' || !route_follow(route, &reached, view_of(path)))
        return false;
    route->real = string_copy(reached.len ? buf_string(&reached) : "/");
    return true;
}

bool route_in_workspace(const char *path, const struct layout *layout)
{
    for (size_t i = 0; i < layout->root_count; i++)
        if (path_within(path, layout->roots[i].path))
            return true;
    return false;
}

bool route_root_is_nested(const struct layout *layout, size_t root)
{
    for (size_t i = 0; root > 0 && i < layout->root_count; i++) {
        bool same = string_equal(layout->roots[root].path, layout->roots[i].path);
        if (same ? i < root : path_within(layout->roots[root].path, layout->roots[i].path))
            return true;
    }
    return false;
}

bool route_is_writable(const struct route *route, const struct sandbox_setup *setup)
{
    AUTO_FREE char *caches = realpath(setup->caches, NULL);
    for (size_t i = 0; i <= route->links.count; i++) {
        const char *path = i < route->links.count ? route->links.items[i] : route->real;
        if (route_in_workspace(path, setup->layout) || (caches && path_within(path, caches)))
            return true;
    }
    return false;
}

bool route_is_local(const struct layout *layout)
{
    for (size_t i = 0; i < layout->root_count; i++)
        if (!beneath_is_local(layout->roots[i].fd))
            return false;
    return true;
}

char *route_join(const char *folder, const char *name)
{
    bool slash = folder[0] && name[0] && !view_ends(view_of(folder), "/");
    return string_format("%s%s%s", folder, slash ? "/" : "", name);
}

void route_search_path(struct strings *folders)
{
    const char *path = getenv("PATH");
    struct view rest = view_of(path && path[0] ? path : "/usr/local/bin:/usr/bin:/bin");
    for (struct view folder; view_split(&rest, ':', &folder);)
        if (view_starts(folder, "/"))
            strings_take(folders, view_copy(folder));
}
