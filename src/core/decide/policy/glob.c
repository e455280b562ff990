#include "core/decide/policy/glob.h"

#include "core/decide/policy/wildcard.h"

#include <stdlib.h>
#include <string.h>

void glob_free(struct glob *glob)
{
    free(glob->written);
    strings_free(&glob->parts);
}

void globs_free(struct globs *globs)
{
    for (size_t i = 0; i < globs->count; i++)
        glob_free(&globs->items[i]);
    free(globs->items);
    *globs = (struct globs){0};
}

bool glob_is_any_depth(const char *part)
{
    return part[0] == '*' && part[1] == '*' && !part[strspn(part, "*")];
}

/* As wildcard_matches, with components for bytes. */
static bool parts_match(char *const *parts, size_t count, struct view path)
{
    size_t at = 0;
    size_t after_stars = NOT_FOUND;
    struct view resume = {0};
    struct view name;
    while (path.len) {
        if (at < count && glob_is_any_depth(parts[at])) {
            after_stars = ++at;
            resume = path;
            continue;
        }
        if (at < count && view_split(&path, '/', &name) && wildcard_matches(view_of(parts[at++]), name))
            continue;
        if (after_stars == NOT_FOUND)
            return false;
        view_split(&resume, '/', &name);
        at = after_stars;
        path = resume;
    }
    while (at < count && glob_is_any_depth(parts[at]))
        at++;
    return at == count;
}

static const struct glob *last_match(const struct globs *globs, struct view path, bool folder)
{
    size_t start = path.len;
    while (start && path.data[start - 1] != '/')
        start--;
    struct view name = view_from(path, start);
    for (size_t i = globs->count; name.len && i--;) {
        const struct glob *glob = &globs->items[i];
        if (glob->folders_only && !folder)
            continue;
        if (wildcard_matches(view_of(glob->parts.items[glob->parts.count - 1]), name) &&
            (!glob->anchored || parts_match(glob->parts.items, glob->parts.count, path)))
            return glob;
    }
    return NULL;
}

enum glob_match globs_match(const struct globs *globs, struct view path, bool folder)
{
    const struct glob *glob = last_match(globs, path, folder);
    if (!glob)
        return GLOB_NONE;
    return glob->negated ? GLOB_NEGATED : GLOB_MATCHED;
}

const char *globs_cover(const struct globs *globs, struct view path, bool folder)
{
    for (size_t end = 1; globs->count && end <= path.len; end++) {
        if (end < path.len && path.data[end] != '/')
            continue;
        const struct glob *glob = last_match(globs, view_slice(path, 0, end), folder || end < path.len);
        if (glob && !glob->negated)
            return glob->written;
    }
    return NULL;
}

static bool reaches_below(const struct glob *glob, struct view folder)
{
    struct view name;
    size_t at = 0;
    for (; glob->anchored && at < glob->parts.count; at++) {
        if (glob_is_any_depth(glob->parts.items[at]) || !view_split(&folder, '/', &name))
            return true;
        if (!wildcard_matches(view_of(glob->parts.items[at]), name))
            return false;
    }
    return !glob->anchored;
}

const char *globs_cover_content(const struct globs *globs, struct view folder)
{
    for (size_t i = globs->count; i--;) {
        const struct glob *glob = &globs->items[i];
        size_t last = glob->parts.count - 1;
        if (glob->negated && reaches_below(glob, folder))
            return NULL;
        if (!glob->negated && !glob->folders_only && last && string_equal(glob->parts.items[last], "*") &&
            parts_match(glob->parts.items, last, folder))
            return glob->written;
    }
    return NULL;
}

bool globs_reach_below(const struct globs *globs, struct view folder)
{
    for (size_t i = 0; i < globs->count; i++)
        if (!globs->items[i].negated && reaches_below(&globs->items[i], folder))
            return true;
    return false;
}
