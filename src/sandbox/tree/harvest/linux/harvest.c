#include "sandbox/tree/harvest/harvest.h"

#include "core/os/clock.h"
#include "core/os/file.h"
#include "sandbox/plan/route.h"
#include "sandbox/tree/draft/databases.h"
#include "sandbox/tree/harvest/linux/marks.h"
#include "sandbox/tree/harvest/linux/upper.h"
#include "sandbox/tree/harvest/linux/vetting.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/change.h"
#include "sandbox/tree/workspace/node.h"
#include "sandbox/tree/workspace/stack.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_REMARKS = 3, MAX_REMARK_NAME = 90 };
/* Some file systems round their times down to one or two seconds. */
enum { COARSE_TICK_NS = 2 * NS_PER_SECOND };

struct harvest {
    const struct overlay *overlay; /* NULL for a draft's layer */
    const struct harvest_setup *setup;
    struct harvested *harvested;
    struct error *err;
    const char *upper; /* the path of the root's upper folder */
    int64_t began_ns;
    size_t root;
    struct buf relative;
    size_t entries;
    uint64_t bytes;
    struct buf remarks;
    size_t remark_count;
};

/* One folder, three ways. `upper` is -1, and `listed` NULL, where there is no folder. */
struct level {
    int upper;
    struct stack below;
    const struct entry *listed;
    bool replaced; /* what the upper folder lacks is gone */
    bool in_git;
    bool shared; /* it hands down the set-group bit */
    int depth;
    int unit; /* as in struct change */
};

/* One name in it. A mode is 0 where nothing stands. */
struct sighting {
    const char *leaf;
    struct stat upper;
    struct stat real; /* what the command found, which may be the draft's */
    int holder;       /* the folder that has that */
    bool shadowed;    /* the draft covers the real file */
    const struct entry *listed;
    struct marks marks; /* of an upper file */
    struct change change;
};

static void sighting_free(struct sighting *seen)
{
    change_free(&seen->change);
}

static bool harvest_is_special(const struct stat *status)
{
    return status->st_mode && !S_ISREG(status->st_mode) && !S_ISDIR(status->st_mode) && !S_ISLNK(status->st_mode);
}

static void harvest_remark(struct harvest *harvest, const char *what, const char *name)
{
    if (harvest->remark_count++ < MAX_REMARKS)
        buf_format(&harvest->remarks, "%s%s %.*s", harvest->remarks.len ? ", " : "", what, MAX_REMARK_NAME, name);
}

static bool harvest_look(struct stat *status, int folder, const char *leaf)
{
    if (folder >= 0 && fstatat(folder, leaf, status, AT_SYMLINK_NOFOLLOW) == 0)
        return true;
    *status = (struct stat){0};
    return folder < 0 || errno == ENOENT;
}

static bool harvest_look_below(struct sighting *seen, const struct stack *below)
{
    struct stat status;
    int level = stack_find(below, seen->leaf, &seen->real);
    if (level < 0 && errno != ENOENT)
        return false;
    if (level < 0)
        seen->real = (struct stat){0};
    seen->holder = level < 0 ? -1 : below->folders[level];
    int layer = below->folders[STACK_LAYER];
    seen->shadowed =
        layer >= 0 && (below->folders[STACK_REAL] < 0 || fstatat(layer, seen->leaf, &status, AT_SYMLINK_NOFOLLOW) == 0);
    return true;
}

/* A listing's stamp of a file may be old but for its identity. The change time, which nobody can set, tells the rest.
 */
static bool harvest_changed_outside(const struct harvest *harvest, const struct sighting *seen)
{
    if (!harvest->overlay)
        return seen->real.st_mode && !S_ISDIR(seen->real.st_mode) &&
               status_changed_ns(&seen->real) >= harvest->began_ns;
    /* The next catch-up compares the real file with the base that the draft has. */
    if (seen->shadowed)
        return false;
    if (!seen->listed || !seen->real.st_mode)
        return seen->listed || seen->real.st_mode;
    const struct stamp *then = &seen->listed->stamp;
    if (then->inode != seen->real.st_ino || (then->mode & S_IFMT) != (seen->real.st_mode & S_IFMT))
        return true;
    if (S_ISDIR(then->mode))
        return then->mode != seen->real.st_mode;
    int64_t changed_ns = status_changed_ns(&seen->real);
    return changed_ns != then->changed_ns &&
           changed_ns >= harvest->began_ns - (changed_ns % NS_PER_SECOND ? 0 : COARSE_TICK_NS);
}

static bool harvest_admit(struct harvest *harvest, const struct level *level, const struct sighting *seen)
{
    const struct place *place = &seen->change.place;
    AUTO_FREE char *path = route_join(harvest->setup->layout->roots[harvest->root].path, place->relative);
    if (poll(&(struct pollfd){.fd = harvest->setup->hangup, .events = POLLIN}, 1, 0) > 0)
        return error_set(harvest->err, ERROR_INTERRUPTED, "the command was interrupted");
    bool secret = seen->listed && !path_is_readable(seen->listed->class);
    if (secret || (harvest->overlay && map_has(&harvest->overlay->masked, view_of(path))))
        return error_set(harvest->err, ERROR_DENIED, "the command would remove or replace %s, which it may not see",
                         place->name);
    if (level->depth > HARVEST_MAX_DEPTH || harvest->relative.len > HARVEST_MAX_NAME)
        return error_set(harvest->err, ERROR_LIMIT, "a path is over %d folders deep or %d bytes long: %.200s",
                         HARVEST_MAX_DEPTH, HARVEST_MAX_NAME, place->name);
    if (++harvest->entries > HARVEST_MAX_ENTRIES)
        return error_set(harvest->err, ERROR_LIMIT, "the command changed over %d files; do it in smaller steps",
                         HARVEST_MAX_ENTRIES);
    /* By length, not by blocks: the holes of a sparse file are read and copied like any other bytes. */
    harvest->bytes += S_ISREG(seen->upper.st_mode) ? (uint64_t)seen->upper.st_size : 0;
    if (harvest->bytes > (uint64_t)HARVEST_MAX_GIB << 30)
        return error_set(harvest->err, ERROR_LIMIT, "with %s, the command's files are over %d GiB long", place->name,
                         HARVEST_MAX_GIB);
    return true;
}

/* A file is copied up when it is merely opened for writing. A new time alone counts where builds go by it: not in a git
 * directory, on a protected path, or on a file that someone else has touched since. An earlier time never counts, since
 * a build would then skip the file. */
static bool harvest_is_change(const struct harvest *harvest, const struct level *level, const struct sighting *seen)
{
    const struct node *before = &seen->change.before;
    const struct node *after = &seen->change.after;
    if (before->kind != after->kind || before->kind == NODE_ABSENT)
        return before->kind != after->kind;
    /* The person may have changed a real folder's mode meanwhile. One of the draft's has stayed as it was. */
    if (before->kind == NODE_FOLDER)
        return before->mode != after->mode &&
               !(!seen->shadowed && seen->listed && (seen->listed->stamp.mode & 0777) == after->mode);
    if (before->mode != after->mode || before->size != after->size)
        return true;
    if (!node_same_content(before, after))
        return true;
    return before->kind == NODE_FILE && status_modified_ns(&seen->upper) > status_modified_ns(&seen->real) &&
           !level->in_git && (seen->listed ? seen->listed->class == PATH_ORDINARY : seen->shadowed) &&
           !harvest_changed_outside(harvest, seen);
}

static enum clash harvest_clash_of(const struct harvest *harvest, const struct sighting *seen)
{
    if (!harvest_changed_outside(harvest, seen))
        return CLASH_NONE;
    if (!seen->listed && harvest->overlay)
        return CLASH_CREATED;
    return seen->real.st_mode ? CLASH_CHANGED : CLASH_REMOVED;
}

static void harvest_record(struct harvest *harvest, struct changes *changes, struct sighting *seen, bool whole)
{
    struct change *change = &seen->change;
    change->clash = harvest_clash_of(harvest, seen);
    /* A file that replaces another takes its attributes from that one. */
    if (change->before.kind == NODE_FILE)
        string_replace(&change->attributes, NULL);
    change->place.folder =
        (change->after.kind == NODE_ABSENT ? change->before.kind : change->after.kind) == NODE_FOLDER;
    if (change->after.kind == NODE_FILE || (whole && change->after.kind != NODE_ABSENT)) {
        change->source = route_join(harvest->upper, change->place.relative);
        /* Hard links land as copies, so that no name is a way to write to another of a stricter class. */
        change->source_movable = whole || seen->upper.st_nlink == 1;
    }
    *ARRAY_PUSH(changes->items, changes->count) = *change;
    *change = (struct change){.unit = change->unit};
}

static bool harvest_sets_special_bits(const struct level *level, const struct sighting *seen)
{
    /* A new folder takes the set-group bit from its parent, here as in the real tree. */
    bool inherited = S_ISDIR(seen->upper.st_mode) && level->shared;
    unsigned asked = seen->upper.st_mode & (inherited ? 05777 : 07777);
    return seen->upper.st_mode && asked != seen->change.after.mode && seen->upper.st_mode != seen->real.st_mode;
}

/* A file that was copied up and has other content now may have been renamed, and then its attributes are its own. */
static bool harvest_sets_attributes(const struct sighting *seen)
{
    const struct change *change = &seen->change;
    if (change->after.kind != NODE_FILE)
        return false;
    if (!seen->marks.copied_up)
        return seen->marks.tagged;
    struct marks real;
    AUTO_FD int fd =
        node_same_content(&change->before, &change->after) ? beneath_open(seen->holder, seen->leaf, 0) : -1;
    /* A new mode changes the access list too. */
    return fd >= 0 && marks_read(&real, fd) && real.sum != seen->marks.sum &&
           (change->before.mode == change->after.mode || !real.listed || !seen->marks.listed);
}

static bool harvest_compare(struct harvest *harvest, const struct level *level, struct sighting *seen)
{
    struct change *change = &seen->change;
    const char *name = change->place.name;

    if (harvest_is_special(&seen->real) && (seen->upper.st_mode || level->replaced))
        return error_set(harvest->err, ERROR_INVALID,
                         "the command would remove %s, a FIFO, socket or device; remove it outside the sandbox", name);
    if (harvest_is_special(&seen->real)) {
        harvest_remark(harvest, "the removal of the FIFO, socket or device", name);
        return true;
    }
    if (seen->upper.st_mode &&
        !upper_examine(change, &seen->marks, level->upper, seen->leaf, &seen->upper, harvest->err))
        return false;
    if (seen->real.st_mode &&
        !node_examine(&change->before, &seen->real, seen->holder, seen->leaf, -1, name, harvest->err))
        return false;
    /* Files that were too large to hash are compared byte for byte, and share an identity only if they are equal. */
    bool equal = change->after.identity && change->before.identity && change->after.size == change->before.size &&
                 upper_has_same_bytes(level->upper, seen->holder, seen->leaf);
    change->after.identity = equal ? change->before.identity : 0;
    /* Looked at again, so that a write during the reading shows as a conflict. */
    if (!harvest_look_below(seen, &level->below))
        return error_errno(harvest->err, "cannot examine %s", name);
    if (harvest_sets_special_bits(level, seen))
        harvest_remark(harvest, "the set-id, sticky or unreadable mode of", name);
    if (harvest_sets_attributes(seen))
        harvest_remark(harvest, "the change to the access list or extended attributes of", name);
    if (harvest_is_change(harvest, level, seen))
        harvest_record(harvest, &harvest->harvested->changes, seen, false);
    return true;
}

static bool harvest_visit_folder(struct harvest *harvest, const struct level *level);

static bool harvest_descend(struct harvest *harvest, const struct level *parent, const struct sighting *seen)
{
    bool has_upper = S_ISDIR(seen->upper.st_mode);
    bool has_real = S_ISDIR(seen->real.st_mode);
    if (!has_upper && !has_real)
        return true;
    /* Files are moved out of a command's folders. Those of a draft stay as they are. */
    AUTO_FD int upper =
        has_upper ? upper_open_folder(parent->upper, seen->leaf, &seen->upper, harvest->overlay ? 0700 : 0500) : -1;
    AUTO_STACK struct stack below = STACK_EMPTY;
    bool opaque = true;
    if ((has_real && !stack_open(&below, &parent->below, seen->leaf)) ||
        (has_upper && (upper < 0 || !stack_read_opaque(&opaque, upper))))
        return error_errno(harvest->err, "cannot open %s", buf_string(&harvest->relative));
    /* What the draft has removed is not there for the command, whatever the listing says. */
    const struct level level = {upper,
                                below,
                                has_real || !seen->shadowed ? seen->listed : NULL,
                                parent->replaced || opaque,
                                parent->in_git || string_equal(seen->leaf, ".git"),
                                seen->upper.st_mode & S_ISGID,
                                parent->depth + 1,
                                seen->change.unit};
    return harvest_visit_folder(harvest, &level);
}

/* Output is taken without being read. A folder that only adds to one below is entered, and any other moves whole. */
static bool harvest_take_output(struct harvest *harvest, const struct level *level, struct sighting *seen)
{
    struct change *change = &seen->change;
    struct changes *output = &harvest->harvested->output;
    bool folder = S_ISDIR(seen->upper.st_mode);
    AUTO_FD int upper = folder ? upper_open_folder(level->upper, seen->leaf, &seen->upper, 0500) : -1;
    bool opaque = false;
    if (folder && (upper < 0 || !stack_read_opaque(&opaque, upper)))
        return error_errno(harvest->err, "cannot open %s", change->place.name);
    if (folder && S_ISDIR(seen->real.st_mode) && !opaque && !level->replaced) {
        if (change->before.mode != change->after.mode)
            harvest_record(harvest, output, seen, false);
        return harvest_descend(harvest, level, seen);
    }
    /* A file is copied up when it is merely opened for writing, and must not then cover the person's own. A database
     * and its log are only of use together. */
    bool logged = S_ISREG(seen->upper.st_mode) && databases_is_logged(level->upper, seen->leaf);
    bool unchanged = !logged && S_ISREG(seen->upper.st_mode) && seen->upper.st_mode == seen->real.st_mode &&
                     seen->upper.st_size == seen->real.st_size &&
                     status_modified_ns(&seen->upper) == status_modified_ns(&seen->real) &&
                     upper_has_same_bytes(level->upper, seen->holder, seen->leaf);
    if (folder && !vetting_check(output, upper, change, harvest->setup->rules, harvest->err))
        return false;
    if (unchanged || (!seen->upper.st_mode && !seen->real.st_mode))
        return true;
    if (!logged)
        upper_mark_if_copy(level->upper, level->below.folders[STACK_REAL], seen->leaf, &seen->upper);
    harvest_record(harvest, output, seen, true);
    return true;
}

/* Sets the change's `unit`, and says whether it is output that need not be read. */
static bool harvest_sort(const struct harvest *harvest, const struct level *level, struct sighting *seen)
{
    const struct harvest_setup *setup = harvest->setup;
    struct change *change = &seen->change;
    if (!setup->unit_of)
        return false;
    struct change outline = {
        .place = change->place, .before = upper_outline(&seen->real), .after = upper_outline(&seen->upper)};
    change->unit = level->unit > 0 ? level->unit : setup->unit_of(setup->context, &outline);
    bool with_folder = level->upper < 0 && level->unit <= 0;
    if (change->unit <= 0 || harvest_is_special(&seen->real) || (level->unit > 0 && level->upper < 0) ||
        !setup->takes_whole(setup->context, change->place.name, with_folder))
        return false;
    change->before = outline.before;
    change->after = outline.after;
    return true;
}

static bool harvest_is_repository(const struct harvest *harvest, bool is_new)
{
    const struct harvest_setup *setup = harvest->setup;
    return setup->is_repository &&
           setup->is_repository(setup->context, harvest->root, buf_string(&harvest->relative), is_new);
}

static bool harvest_visit(struct harvest *harvest, const struct level *level, const char *leaf)
{
    const char *relative = buf_string(&harvest->relative);
    CLEANUP(sighting_free) struct sighting seen = {.leaf = leaf, .listed = listing_find(level->listed, leaf)};
    seen.change.place =
        (struct place){harvest->root, string_copy(relative),
                       route_join(harvest->setup->layout->roots[harvest->root].prefix, relative), false};
    if (!harvest_look(&seen.upper, level->upper, leaf) || !harvest_look_below(&seen, &level->below))
        return error_errno(harvest->err, "cannot examine %s", seen.change.place.name);
    if (!harvest_admit(harvest, level, &seen))
        return false;
    if (string_equal(leaf, ".git") &&
        harvest_is_repository(harvest,
                              S_ISDIR(seen.upper.st_mode) && !seen.real.st_mode && !seen.shadowed && level->unit <= 0))
        return true;
    if (harvest_is_special(&seen.upper)) {
        if (!stack_is_whiteout(&seen.upper))
            harvest_remark(harvest, "the FIFO, socket or device", seen.change.place.name);
        seen.upper.st_mode = 0;
    }
    if (harvest_sort(harvest, level, &seen))
        return harvest_take_output(harvest, level, &seen);
    return harvest_compare(harvest, level, &seen) && harvest_descend(harvest, level, &seen);
}

static bool harvest_visit_folder(struct harvest *harvest, const struct level *level)
{
    AUTO_STRINGS struct strings names = {0};
    if ((level->upper >= 0 && !fd_list(&names, level->upper, "a changed folder", harvest->err)) ||
        (level->replaced && !stack_list(&names, &level->below, "a removed folder", harvest->err)))
        return false;
    strings_sort(&names);
    for (size_t i = 0; i < names.count; i++) {
        if (i && string_equal(names.items[i], names.items[i - 1]))
            continue;
        size_t length = listing_descend(&harvest->relative, names.items[i]);
        if (!harvest_visit(harvest, level, names.items[i]))
            return false;
        buf_truncate(&harvest->relative, length);
    }
    return true;
}

static bool harvest_visit_root(struct harvest *harvest, const struct entry *listed)
{
    const struct root *root = &harvest->setup->layout->roots[harvest->root];
    AUTO_FREE char *path = route_join(harvest->overlay->layers[harvest->root], PLAN_LAYER_UPPER);
    struct stat status;
    if (lstat(path, &status) == 0 && (status.st_mode & 0777) != (listed->stamp.mode & 0777))
        harvest_remark(harvest, "the mode of", root->path);
    AUTO_FD int upper = chmod(path, 0700) == 0 ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (upper < 0)
        return error_errno(harvest->err, "cannot open %s", path);
    const struct level level = {.upper = upper, .below = stack_of(root), .listed = listed, .in_git = harvest->root > 0};
    harvest->upper = path;
    bool visited = harvest_visit_folder(harvest, &level);
    harvest->upper = NULL;
    return visited;
}

static void harvest_conclude(struct harvest *harvest, bool whole)
{
    struct harvested *harvested = harvest->harvested;
    if (!whole) {
        changes_free(&harvested->changes);
        changes_free(&harvested->output);
    }
    changes_sort(&harvested->changes);
    if (harvest->remark_count > MAX_REMARKS)
        buf_format(&harvest->remarks, " and %zu more", harvest->remark_count - MAX_REMARKS);
    (void)snprintf(harvested->left_out, sizeof harvested->left_out, "%s", whole ? buf_string(&harvest->remarks) : "");
    buf_free(&harvest->remarks);
    buf_free(&harvest->relative);
}

void harvest_overlay(struct harvested *harvested, const struct overlay *overlay, const struct harvest_setup *setup)
{
    struct harvest harvest = {.overlay = overlay,
                              .setup = setup,
                              .harvested = harvested,
                              .err = &harvested->unlandable,
                              .began_ns = overlay_began_ns(overlay)};
    bool whole = true;
    for (; whole && harvest.root < setup->layout->root_count; harvest.root++)
        whole = !overlay->layers[harvest.root] || harvest_is_repository(&harvest, false) ||
                harvest_visit_root(&harvest, &overlay->listed[harvest.root]);
    harvest_conclude(&harvest, whole);
}

void harvest_layer(struct harvested *harvested, const struct layout *layout, const char *layer, const char *name,
                   int64_t since_ns)
{
    const struct harvest_setup setup = {.layout = layout, .hangup = -1};
    struct harvest harvest = {
        .setup = &setup, .harvested = harvested, .err = &harvested->unlandable, .upper = layer, .began_ns = since_ns};
    const char *leaf = name;
    AUTO_FD int top = open(layer, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_FD int upper = beneath_parent(top, name, &leaf);
    AUTO_FD int real = beneath_parent(layout->roots[0].fd, name, &leaf);
    buf_append_string(&harvest.relative, name);
    const struct level level = {.upper = upper, .below = {{-1, -1, real}}};
    harvest_conclude(&harvest, (top >= 0 || error_errno(harvest.err, "cannot open %s", layer)) &&
                                   harvest_visit(&harvest, &level, leaf));
}
