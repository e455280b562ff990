#include "sandbox/tree/rules/path_names.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Resolves as much of `path` as exists, because a rule must hold for what is yet to be created. */
static char *path_names_resolve_existing(const char *path)
{
    char *real = realpath(path, NULL);
    if (real)
        return real;
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    AUTO_FREE char *parent =
        slash ? view_copy((struct view){path, size_max(1, (size_t)(slash - path))}) : string_copy(".");
    char *above = string_equal(parent, path) ? NULL : path_names_resolve_existing(parent);
    if (!above || !*name || string_equal(name, "."))
        return above;
    AUTO_FREE char *owned = above;
    if (string_equal(name, ".."))
        return view_copy((struct view){owned, size_max(1, (size_t)(strrchr(owned, '/') - owned))});
    return string_format("%s/%s", string_equal(owned, "/") ? "" : owned, name);
}

/* `path` with its first link replaced by that link's target, or NULL if it has none. Adds the link. */
static char *path_names_follow_link(struct strings *names, const struct layout *layout, const char *path)
{
    char target[PATH_MAX];
    for (size_t start = 0; path[start];) {
        size_t end = start + strcspn(path + start, "/");
        AUTO_FREE char *part = view_copy((struct view){path, end});
        ssize_t length = readlink(part, target, sizeof target);
        if (length > 0) {
            AUTO_FREE char *parent = string_format("%.*s.", (int)start, path);
            AUTO_FREE char *real_parent = path_names_resolve_existing(parent);
            AUTO_FREE char *link =
                real_parent ? string_format("%s/%s", string_equal(real_parent, "/") ? "" : real_parent, part + start)
                            : NULL;
            layout_add_name(names, layout, link);
            return string_format("%.*s%.*s%s", *target == '/' ? 0 : (int)start, path, (int)length, target, path + end);
        }
        start = end + (path[end] == '/');
    }
    return NULL;
}

char *path_names_follow(struct strings *links, const struct layout *layout, const char *path)
{
    AUTO_FREE char *current = string_copy(path);
    for (int count = 0; count < PATH_NAMES_MAX_LINKS; count++) {
        char *next = path_names_follow_link(links, layout, current);
        if (!next)
            break;
        free(current);
        current = next;
    }
    return path_names_resolve_existing(current);
}

void path_names_add(struct strings *names, const struct layout *layout, const char *path)
{
    AUTO_FREE char *real = path_names_follow(names, layout, path);
    layout_add_name(names, layout, real);
}
