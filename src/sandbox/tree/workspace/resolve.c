#include "sandbox/tree/workspace/resolve.h"

#include "core/os/file.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/moved.h"
#include "sandbox/tree/workspace/node.h"
#include "sandbox/tree/workspace/spelling.h"
#include "sandbox/tree/workspace/stack.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

enum { MAX_LINKS = 40, MAX_PATH_BYTES = 4095 };

struct trail {
    const struct layout *layout;
    const char *asked;
    struct buf reached; /* absolute and free of links; empty for "/" */
    struct buf pending;
    unsigned links;
};

static void trail_free(struct trail *trail)
{
    buf_free(&trail->reached);
    buf_free(&trail->pending);
}

static const char *trail_path(const struct trail *trail)
{
    return trail->reached.len ? buf_string(&trail->reached) : "/";
}

static void trail_jump(struct trail *trail, const char *absolute)
{
    buf_truncate(&trail->reached, 0);
    if (!string_equal(absolute, "/"))
        buf_append_string(&trail->reached, absolute);
}

/* The path below the innermost root that holds the trail's end, or NULL. */
static const char *find_root(const struct trail *trail, size_t *root)
{
    const char *best = NULL;
    for (size_t i = 0; i < trail->layout->root_count; i++) {
        const char *relative = path_below(trail_path(trail), trail->layout->roots[i].path);
        if (relative && (!best || relative > best)) {
            best = relative;
            *root = i;
        }
    }
    return best;
}

static bool is_above_a_root(const struct trail *trail)
{
    for (size_t i = 0; i < trail->layout->root_count; i++)
        if (path_below(trail->layout->roots[i].path, trail_path(trail)))
            return true;
    return false;
}

static bool refuse_outside(const struct trail *trail, struct error *err)
{
    return error_set(err, ERROR_DENIED, "%s %s outside the workspace %s", trail->asked,
                     trail->links ? "leads through a link to a place" : "is", trail->layout->roots[0].path);
}

/* Leaves `status` zeroed where nothing stands, and fills `target` for a link. */
static bool resolve_look_up(const struct trail *trail, const struct root *root, const char *relative,
                            struct stat *status, struct buf *target, struct error *err)
{
    const char *leaf;
    AUTO_FD int parent = stack_parent_in(root, relative, &leaf);
    if (parent >= 0 && fstatat(parent, leaf, status, AT_SYMLINK_NOFOLLOW) == 0)
        return !S_ISLNK(status->st_mode) || link_read(target, parent, leaf, trail->asked, err);
    *status = (struct stat){0};
    return errno == ENOENT || errno == ENOTDIR || error_errno(err, "cannot reach %s", trail->asked);
}

static void trail_back(struct trail *trail)
{
    buf_truncate(&trail->reached, path_parent_length(buf_view(&trail->reached)));
}

/* Takes the link at the trail's end off, and puts its target before what is pending. */
static bool resolve_divert(struct trail *trail, struct buf *target, struct error *err)
{
    if (++trail->links > MAX_LINKS)
        return error_set(err, ERROR_INVALID, "%s leads through a loop of links", trail->asked);
    trail_back(trail);
    if (view_starts(buf_view(target), "/"))
        trail_jump(trail, "/");
    if (trail->pending.len)
        buf_format(target, "/%s", buf_string(&trail->pending));
    buf_truncate(&trail->pending, 0);
    buf_append(&trail->pending, buf_view(target));
    return true;
}

/* Gives the trail's last component the spelling that it has on disk, if it exists. */
static bool resolve_respell(struct trail *trail, struct error *err)
{
    size_t root = 0;
    const char *relative = find_root(trail, &root);
    if (!relative)
        return true;
    const char *leaf;
    struct stat status;
    AUTO_FD int parent = stack_parent_in(&trail->layout->roots[root], relative, &leaf);
    if (parent < 0 || !spelling_is_doubtful(parent, leaf) || fstatat(parent, leaf, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return true;
    AUTO_BUF struct buf listed = {0};
    if (!spelling_find(&listed, parent, leaf, &status, err))
        return false;
    if (listed.len) {
        trail_back(trail);
        buf_format(&trail->reached, "/%s", buf_string(&listed));
    }
    return true;
}

static bool resolve_descend(struct trail *trail, const char *component, bool follow, struct error *err)
{
    const struct layout *layout = trail->layout;
    buf_format(&trail->reached, "/%s", component);
    if (!resolve_respell(trail, err))
        return false;
    size_t root = 0;
    const char *relative = find_root(trail, &root);
    if (!relative)
        return is_above_a_root(trail) || refuse_outside(trail, err);
    /* Where .git is a file that points to the git directory, names below it mean that directory. */
    if (root == 0 && layout->root_count > 1 && trail->pending.len && string_equal(relative, ".git")) {
        trail_jump(trail, layout->roots[1].path);
        return true;
    }
    struct stat status;
    AUTO_BUF struct buf target = {0};
    if (!resolve_look_up(trail, &layout->roots[root], relative, &status, &target, err))
        return false;
    return !S_ISLNK(status.st_mode) || (!follow && !trail->pending.len) || resolve_divert(trail, &target, err);
}

static bool resolve_advance(struct trail *trail, bool follow, struct error *err)
{
    struct view rest = buf_view(&trail->pending);
    struct view piece = {0};
    (void)view_split(&rest, '/', &piece);
    AUTO_FREE char *component = view_copy(piece);
    buf_consume(&trail->pending, trail->pending.len - rest.len);
    if (string_equal(component, ".."))
        trail_back(trail);
    else if (*component && !string_equal(component, "."))
        return resolve_descend(trail, component, follow, err);
    return true;
}

bool workspace_resolve(struct workspace *workspace, struct place *place, const char *path, bool follow,
                       struct error *err)
{
    const struct layout *layout = &workspace->layout;
    if (!workspace_check_unmoved(workspace, err))
        return false;
    if (strlen(path) > MAX_PATH_BYTES)
        return error_set(err, ERROR_INVALID, "the path is longer than %d bytes", MAX_PATH_BYTES);
    CLEANUP(trail_free) struct trail trail = {.layout = layout, .asked = path};
    trail_jump(&trail, *path == '/' ? "/" : layout->roots[0].path);
    buf_append_string(&trail.pending, path);
    while (trail.pending.len)
        if (!resolve_advance(&trail, follow, err))
            return false;

    size_t root = 0;
    const char *relative = find_root(&trail, &root);
    if (!relative)
        return refuse_outside(&trail, err);
    struct stat status;
    AUTO_BUF struct buf target = {0};
    if (!resolve_look_up(&trail, &layout->roots[root], relative, &status, &target, err))
        return false;
    *place = (struct place){root, string_copy(relative), path_join(layout->roots[root].prefix, relative),
                            S_ISDIR(status.st_mode)};
    return true;
}
