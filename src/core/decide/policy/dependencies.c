#include "core/decide/policy/dependencies.h"

#include "core/decide/policy/builtin.h"
#include "core/decide/policy/wildcard.h"

/* Removes the last component of `path` and returns it. */
static struct view dependencies_pop(struct view *path)
{
    size_t start = path->len;
    while (start && path->data[start - 1] != '/')
        start--;
    struct view last = view_from(*path, start);
    path->len = start ? start - 1 : 0;
    return last;
}

/* Cuts ENVIRONMENT/lib/python3.12 to ENVIRONMENT. Every Python of the person's loads the packages in ~/.local, and the
 * workspace itself may be such a prefix, so those two are no environments. */
static bool dependencies_cut_to_environment(struct view *path)
{
    struct view python = dependencies_pop(path);
    struct view library = dependencies_pop(path);
    struct view parents = *path;
    return (wildcard_matches(VIEW("python[0-9]*"), python) || wildcard_matches(VIEW("pypy[0-9]*"), python)) &&
           (view_is(library, "lib") || view_is(library, "lib64")) && path->len &&
           !view_is_caseless(dependencies_pop(&parents), ".local");
}

bool dependencies_find(struct dependencies *found, struct view name)
{
    for (struct view rest = name, part; view_split(&rest, '/', &part);) {
        found->top = found->packages = view_slice(name, 0, (size_t)(part.data - name.data) + part.len);
        if (view_is(part, "node_modules"))
            return true;
        if (view_is(dependencies_pop(&found->top), "site-packages") && dependencies_cut_to_environment(&found->top))
            return true;
    }
    return false;
}

bool dependencies_are_named_by(struct view target)
{
    AUTO_FREE char *text = view_copy(target);
    AUTO_BUF struct buf folded = {0};
    builtin_fold(&folded, text);
    return view_find(buf_view(&folded), VIEW("/node_modules/")) != NOT_FOUND ||
           view_find(buf_view(&folded), VIEW("/site-packages/")) != NOT_FOUND;
}
