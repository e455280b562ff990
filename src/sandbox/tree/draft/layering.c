#include "sandbox/tree/draft/layering.h"

#include "core/os/descriptor.h"
#include "core/os/file.h"
#include "sandbox/tree/draft/linking.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/change.h"
#include "sandbox/tree/workspace/roots.h"
#include "sandbox/tree/workspace/stack.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define SPARE_FOLDER "folder"

/* Beyond this many files, one sync of the file system is cheaper than one for each. */
enum { MAX_SYNCED_SINGLY = 16 };

/* A folder that its owner may change for the while, whatever its mode. */
struct widened {
    int fd;
    unsigned mode; /* to put back; 0 if it was left alone */
};

#define AUTO_WIDENED CLEANUP(layering_narrow)

static struct widened layering_widen(int fd)
{
    struct stat status;
    bool narrow = fd >= 0 && fstat(fd, &status) == 0 && (status.st_mode & S_IRWXU) != S_IRWXU &&
                  fchmod(fd, status.st_mode | S_IRWXU) == 0;
    return (struct widened){fd, narrow ? status.st_mode : 0};
}

static void layering_narrow(struct widened *folder)
{
    int cause = errno;
    if (folder->mode)
        (void)fchmod(folder->fd, (mode_t)folder->mode);
    fd_close(&folder->fd);
    errno = cause;
}

/* A folder must be writable to get another parent. */
static bool layering_move(int from_folder, const char *from, int to_folder, const char *to)
{
    if (renameat(from_folder, from, to_folder, to) == 0)
        return true;
    if (errno != EACCES)
        return false;
    AUTO_WIDENED struct widened moved =
        layering_widen(openat(from_folder, from, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    (void)moved;
    return renameat(from_folder, from, to_folder, to) == 0;
}

static struct stack layering_view(const struct manifest *manifest)
{
    return (struct stack){{-1, manifest->layer, manifest->real->fd}};
}

bool layering_prepare(struct manifest *manifest, struct error *err)
{
    static const char *const parts[] = {"kept", "bases", "layer"};
    struct stat log;
    bool fresh = fstatat(manifest->lock, "manifest", &log, 0) == 0 && log.st_size == 0;
    AUTO_STRINGS struct strings names = {0};
    if (fresh && !fd_list(&names, manifest->lock, manifest->folder, err))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (!string_equal(names.items[i], "manifest") && !tree_remove(manifest->lock, names.items[i], err))
            return false;
    for (size_t i = 0; fresh && i < COUNT_OF(parts); i++)
        if (mkdirat(manifest->lock, parts[i], 0700) != 0)
            return error_errno(err, "cannot create a draft in %s", manifest->folder);
    int layer = beneath_open(manifest->lock, "layer", O_DIRECTORY);
    manifest->layer = layer < 0 ? 0 : layer;
    return layer >= 0 || error_errno(err, "cannot open the draft's layer in %s", manifest->folder);
}

static bool layering_copy(int fd, const char *source, const char *name, struct error *err)
{
    AUTO_FD int from = open(source, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    AUTO_FREE char *block = memory_resize(NULL, KIB(64), 1);
    ssize_t count = -1;
    while (from >= 0 && (count = read(from, block, KIB(64))) > 0)
        if (!fd_write_all(fd, (struct view){block, (size_t)count}, name, err))
            return false;
    return count == 0 || error_errno(err, "cannot read the new content of %s", name);
}

static bool layering_stage_copy(int kept, const char *object, const struct change *change, struct error *err)
{
    const char *name = change->place.name;
    if (change->after.kind == NODE_LINK)
        return symlinkat(buf_string(&change->content), kept, object) == 0 ||
               error_errno(err, "cannot put %s in the draft", name);
    AUTO_FD int fd = openat(kept, object, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_errno(err, "cannot put %s in the draft", name);
    if (!(change->source ? layering_copy(fd, change->source, name, err)
                         : fd_write_all(fd, buf_view(&change->content), name, err)))
        return false;
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, change->modified};
    bool timed = change->modified.tv_sec || change->modified.tv_nsec;
    return (fchmod(fd, (mode_t)change->after.mode) == 0 && (!timed || futimens(fd, times) == 0)) ||
           error_errno(err, "cannot put %s in the draft", name);
}

static bool layering_borrow(const char *source, int kept, const char *object)
{
    size_t length = path_parent_length(view_of(source));
    AUTO_FREE char *path = view_copy((struct view){source, length});
    AUTO_FD int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return folder >= 0 && linking_copy(folder, source + length + 1, kept, object);
}

/* A folder that moves in whole is output, and does not mix with one that the person makes under the same name. */
static bool layering_stage_object(int kept, const char *object, const struct change *change, bool borrows,
                                  struct error *err)
{
    if (!change->source || !change->source_movable)
        return layering_stage_copy(kept, object, change, err);
    bool moved =
        borrows ? layering_borrow(change->source, kept, object) : layering_move(AT_FDCWD, change->source, kept, object);
    if (moved && change->after.kind == NODE_FOLDER) {
        AUTO_WIDENED struct widened folder = layering_widen(beneath_open(kept, object, O_DIRECTORY));
        moved = stack_mark_folder(folder.fd, true);
    }
    return moved || error_errno(err, "cannot put %s in the draft", change->place.name);
}

static bool layering_is_synced(const struct revision_item *item)
{
    return item->from && item->held.kind == HELD_SOURCE && item->held.now.kind == NODE_FILE;
}

/* Output is not synced. A build does not sync it either, and can make it again. */
static bool layering_sync(int kept, const struct revision *revision)
{
    size_t count = 0;
    for (size_t i = 0; i < revision->count; i++)
        count += layering_is_synced(&revision->items[i]);
    if (count > MAX_SYNCED_SINGLY)
        return beneath_sync_all(kept);
    for (size_t i = 0; i < revision->count; i++) {
        if (!layering_is_synced(&revision->items[i]))
            continue;
        AUTO_FD int fd = beneath_open(kept, revision->items[i].object, 0);
        if (fd < 0 || fsync(fd) != 0)
            return false;
    }
    return true;
}

bool layering_stage(const struct manifest *manifest, struct revision *revision, bool durable, struct error *err)
{
    AUTO_FREE char *own = string_format("%" PRId64, revision->serial);
    AUTO_FD int kept = beneath_open(manifest->lock, "kept", O_DIRECTORY);
    layering_discard(manifest, revision->serial);
    if (kept < 0 || mkdirat(kept, own, 0700) != 0)
        return error_errno(err, "cannot write to the draft in %s", manifest->folder);
    for (size_t i = 0; i < revision->count; i++) {
        struct revision_item *item = &revision->items[i];
        const char *leaf;
        struct stat status;
        AUTO_FD int parent = beneath_parent(manifest->layer, item->name, &leaf);
        item->was = parent >= 0 && fstatat(parent, leaf, &status, AT_SYMLINK_NOFOLLOW) == 0 ? status.st_mode : 0;
        if (item->edit != LAYER_OBJECT)
            continue;
        AUTO_FREE char *ready = item->object;
        item->object = string_format("%s/%zu.new", own, i);
        if (ready && !layering_move(kept, ready, kept, item->object))
            return error_errno(err, "cannot put %s in the draft", item->name);
        if (!ready && !layering_stage_object(kept, item->object, item->from, revision->borrows, err))
            return false;
    }
    return !durable || layering_sync(kept, revision) ||
           error_errno(err, "cannot save the draft in %s", manifest->folder);
}

void layering_discard(const struct manifest *manifest, int64_t serial)
{
    AUTO_FREE char *path = string_format("%s/kept/%" PRId64, manifest->folder, serial);
    (void)!tree_remove(AT_FDCWD, path, NULL);
}

static bool layering_make_folder(int parent, const char *leaf, unsigned mode, enum layer_edit edit)
{
    bool made = mkdirat(parent, leaf, 0700) == 0;
    AUTO_FD int folder = made || errno == EEXIST ? beneath_open(parent, leaf, O_DIRECTORY) : -1;
    if (folder < 0 || fchmod(folder, 0700) != 0)
        return false;
    return ((edit == LAYER_MODE && !made) || stack_mark_folder(folder, edit == LAYER_OPAQUE)) &&
           fchmod(folder, (mode_t)mode) == 0;
}

/* Opens the layer's folder that is to hold `name`. One that is missing only leads to the real one, and gets its mode.
 */
static int layering_reach(const struct manifest *manifest, const char *name, const char **leaf)
{
    int parent = beneath_parent(manifest->layer, name, leaf);
    if (parent >= 0 || errno != ENOENT)
        return parent;
    AUTO_FREE char *above = view_copy((struct view){name, path_parent_length(view_of(name))});
    const struct stack real = stack_of_real(manifest->real);
    const char *own;
    struct stat status;
    unsigned mode =
        stack_look(&real, above, &status) && S_ISDIR(status.st_mode) ? (status.st_mode & 0777) | 0500 : 0755;
    AUTO_WIDENED struct widened outer = layering_widen(layering_reach(manifest, above, &own));
    /* No revision names it, so nothing would complete one that was made in place and cut short. */
    bool made = outer.fd >= 0 && layering_make_folder(manifest->lock, SPARE_FOLDER, mode, LAYER_FOLDER) &&
                layering_move(manifest->lock, SPARE_FOLDER, outer.fd, own);
    return made ? beneath_parent(manifest->layer, name, leaf) : -1;
}

/* A whiteout that covers nothing would be listed as a file. */
static bool layering_cover(const struct manifest *manifest, const char *name)
{
    const struct stack view = layering_view(manifest);
    struct stat status;
    const char *leaf;
    if (!stack_look(&view, name, &status))
        return errno == ENOENT || errno == ENOTDIR || errno == ELOOP;
    AUTO_WIDENED struct widened parent = layering_widen(layering_reach(manifest, name, &leaf));
    return parent.fd >= 0 && (stack_make_whiteout(parent.fd, leaf) || errno == EEXIST);
}

/* One whiteout covered a removed folder. Now that a folder stands there again, each removal in it needs its own. */
static bool layering_cover_removed(const struct manifest *manifest, const char *name)
{
    AUTO_FD int real = beneath_open(manifest->real->fd, name, O_DIRECTORY);
    AUTO_STRINGS struct strings leaves = {0};
    if (real >= 0 && !fd_list(&leaves, real, name, NULL))
        return false;
    for (size_t i = 0; i < leaves.count; i++) {
        AUTO_FREE char *inner = path_join(name, leaves.items[i]);
        const struct held *held = manifest_held(manifest, inner);
        if (held->kind != HELD_NONE && held->now.kind == NODE_ABSENT && !layering_cover(manifest, inner))
            return false;
    }
    return true;
}

static bool layering_depart(const struct manifest *manifest, int kept, const struct revision *revision, size_t index)
{
    AUTO_FREE char *object = string_format("%" PRId64 "/%zu", revision->serial, index);
    struct stat status;
    const char *leaf;
    if (!revision_item_displaces(&revision->items[index]) || fstatat(kept, object, &status, AT_SYMLINK_NOFOLLOW) == 0)
        return true;
    AUTO_WIDENED struct widened parent =
        layering_widen(beneath_parent(manifest->layer, revision->items[index].name, &leaf));
    return parent.fd >= 0 && layering_move(parent.fd, leaf, kept, object);
}

static bool layering_arrive(const struct manifest *manifest, int kept, const struct revision_item *item)
{
    struct stat status;
    const char *leaf;
    if (item->edit == LAYER_WHITEOUT)
        return layering_cover(manifest, item->name);
    if (item->edit == LAYER_KEEP || item->edit == LAYER_NOTHING)
        return true;
    if (item->edit == LAYER_OBJECT && fstatat(kept, item->object, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT;
    AUTO_WIDENED struct widened parent = layering_widen(layering_reach(manifest, item->name, &leaf));
    if (parent.fd < 0)
        return false;
    if (item->edit == LAYER_OBJECT)
        return layering_move(kept, item->object, parent.fd, leaf);
    return layering_make_folder(parent.fd, leaf, item->mode, item->edit) &&
           (S_ISDIR(item->was) || layering_cover_removed(manifest, item->name));
}

bool layering_is_within_opaque(const struct manifest *manifest, struct view name)
{
    for (struct view start = name; start.len; start.len = path_parent_length(start)) {
        AUTO_FREE char *path = view_copy(start);
        AUTO_FD int folder = beneath_open(manifest->layer, path, O_DIRECTORY);
        bool opaque = true;
        if (folder < 0 || !stack_read_opaque(&opaque, folder) || opaque)
            return true;
    }
    return false;
}

/* An empty folder that only led to the real one would outlast that, and hide changes to its mode. */
static void layering_prune(const struct manifest *manifest, const struct revision *revision)
{
    struct map known = {0};
    AUTO_STRINGS struct strings names = {0};
    for (const struct revision_item *item = revision->items; item != END_OF(revision->items, revision->count); item++) {
        struct view name = view_of(item->name);
        if (item->edit == LAYER_OBJECT)
            continue;
        if (item->edit != LAYER_FOLDER && !(item->edit == LAYER_KEEP && S_ISDIR(item->was)))
            name.len = path_parent_length(name);
        for (; name.len && !map_has(&known, name); name.len = path_parent_length(name)) {
            (void)map_slot(&known, name);
            strings_take(&names, view_copy(name));
        }
    }
    map_free(&known, NULL);
    strings_sort(&names);
    for (size_t i = names.count; i-- > 0;) {
        const char *leaf;
        if (manifest_held(manifest, names.items[i])->kind == HELD_SOURCE ||
            layering_is_within_opaque(manifest, view_of(names.items[i])))
            continue;
        AUTO_WIDENED struct widened parent = layering_widen(beneath_parent(manifest->layer, names.items[i], &leaf));
        (void)unlinkat(parent.fd, leaf, AT_REMOVEDIR);
    }
}

bool layering_apply(const struct manifest *manifest, const struct revision *revision, struct error *err)
{
    AUTO_FD int kept = beneath_open(manifest->lock, "kept", O_DIRECTORY);
    if (kept < 0)
        return error_errno(err, "cannot open the draft in %s", manifest->folder);
    for (size_t i = revision->count; i-- > 0;)
        if (!layering_depart(manifest, kept, revision, i))
            return error_errno(err, "cannot change %s in the draft", revision->items[i].name);
    for (size_t i = 0; i < revision->count; i++)
        if (!layering_arrive(manifest, kept, &revision->items[i]))
            return error_errno(err, "cannot change %s in the draft", revision->items[i].name);
    layering_prune(manifest, revision);
    return true;
}
