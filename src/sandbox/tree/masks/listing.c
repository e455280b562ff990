#include "sandbox/tree/masks/listing.h"

#include "core/os/clock.h"
#include "core/os/file.h"
#include "sandbox/plan/route.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/tracked.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_DEPTH = 128, MAX_NAME = 3000, MAX_ENTRIES = 5000000 };
/* Two changes within one tick of a file system's clock have the same time. Some count in whole seconds. */
enum { FINE_TICK_MS = 50, COARSE_TICK_MS = 2100 };

struct scan {
    struct listing *listing;
    const struct path_rules *rules;
    enum refresh refresh;
    int64_t started_ms;
    size_t entries;
    struct buf name;
};

void listing_free_children(struct entry *entry)
{
    for (size_t i = 0; i < entry->child_count; i++) {
        listing_free_children(&entry->children[i]);
        free(entry->children[i].name);
    }
    free(entry->children);
    entry->children = NULL;
    entry->child_count = 0;
}

void listing_free(struct listing *listing)
{
    for (size_t i = 0; i < COUNT_OF(listing->roots); i++)
        listing_free_children(&listing->roots[i]);
    *listing = (struct listing){0};
}

size_t listing_descend(struct buf *name, const char *component)
{
    size_t length = name->len;
    if (length)
        buf_append_byte(name, '/');
    buf_append_string(name, component);
    return length;
}

static struct stamp stamp_of(const struct stat *status)
{
    return (struct stamp){(uint64_t)status->st_dev,   status->st_ino,  (uint64_t)status->st_size,
                          status_changed_ns(status),  status->st_mode, status->st_nlink > 1,
                          status->st_uid == geteuid()};
}

static int compare_name(const void *name, const void *entry)
{
    return strcmp(name, ((const struct entry *)entry)->name);
}

struct entry *listing_find(const struct entry *folder, const char *name)
{
    if (!folder || !folder->children)
        return NULL;
    return bsearch(name, folder->children, folder->child_count, sizeof *folder->children, compare_name);
}

/* Takes over what is known of a name that is still of the same type. */
static struct entry make_entry(struct scan *scan, struct entry *folder, const char *name, const struct stat *status)
{
    struct entry entry = {.name = string_copy(name), .stamp = stamp_of(status)};
    struct entry *old = listing_find(folder, name);
    if (!old || (old->stamp.mode & S_IFMT) != (status->st_mode & S_IFMT)) {
        size_t length = listing_descend(&scan->name, name);
        if (scan->listing->workspace && !S_ISDIR(status->st_mode))
            (void)workspace_learn_tracked(scan->listing->workspace, buf_string(&scan->name));
        entry.class = path_classify(scan->rules, buf_string(&scan->name), S_ISDIR(status->st_mode), NULL);
        buf_truncate(&scan->name, length);
        return entry;
    }
    entry.class = old->class;
    if (S_ISDIR(status->st_mode)) {
        entry.stamp = old->stamp;
        entry.settled = old->settled;
        entry.children = old->children;
        entry.child_count = old->child_count;
        old->children = NULL;
        old->child_count = 0;
    }
    return entry;
}

static bool read_folder(struct scan *scan, struct entry *folder, int fd)
{
    AUTO_STRINGS struct strings names = {0};
    if (!fd_list(&names, fd, "a folder", NULL))
        return false;
    scan->listing->folders_read++;
    struct entry *children = memory_new(names.count + 1, sizeof *children);
    size_t count = 0;
    bool whole = true;
    for (size_t i = 0; i < names.count; i++) {
        struct stat status;
        if (fstatat(fd, names.items[i], &status, AT_SYMLINK_NOFOLLOW) == 0)
            children[count++] = make_entry(scan, folder, names.items[i], &status);
        else if (errno != ENOENT)
            whole = false;
    }
    listing_free_children(folder);
    folder->children = children;
    folder->child_count = count;
    return whole;
}

static bool is_as_listed(const struct entry *folder, const struct stamp *now)
{
    return folder->settled && now->changed_ns == folder->stamp.changed_ns && now->inode == folder->stamp.inode &&
           now->device == folder->stamp.device;
}

/* Most folders hold only files, and one that has not changed need not even be opened. */
static bool is_unchanged_leaf(const struct entry *folder, int parent, const char *name)
{
    for (size_t i = 0; i < folder->child_count; i++)
        if (S_ISDIR(folder->children[i].stamp.mode))
            return false;
    struct stat status;
    if (!folder->settled || fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return false;
    struct stamp now = stamp_of(&status);
    return is_as_listed(folder, &now);
}

static bool update_listing(struct scan *scan, struct entry *folder, int fd)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return false;
    struct stamp now = stamp_of(&status);
    bool same = is_as_listed(folder, &now);
    folder->stamp = now;
    int64_t tick_ms = now.changed_ns % NS_PER_SECOND ? FINE_TICK_MS : COARSE_TICK_MS;
    folder->settled = now.changed_ns / NS_PER_MS + tick_ms < scan->started_ms;
    if (!same)
        return read_folder(scan, folder, fd);
    for (size_t i = 0; scan->refresh == REFRESH_STAMPS && i < folder->child_count; i++) {
        struct entry *child = &folder->children[i];
        if (!S_ISDIR(child->stamp.mode) && fstatat(fd, child->name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            !S_ISDIR(status.st_mode))
            child->stamp = stamp_of(&status);
    }
    return true;
}

static void refresh_folder(struct scan *scan, struct entry *folder, int parent, const char *name, int depth)
{
    if (scan->refresh == REFRESH_NAMES && is_unchanged_leaf(folder, parent, name)) {
        scan->entries += folder->child_count;
        return;
    }
    AUTO_FD int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    folder->opaque = fd < 0 || depth > MAX_DEPTH || scan->name.len > MAX_NAME || scan->entries > MAX_ENTRIES ||
                     !update_listing(scan, folder, fd);
    if (folder->opaque) {
        folder->settled = false;
        return;
    }
    scan->entries += folder->child_count;
    for (size_t i = 0; i < folder->child_count; i++) {
        struct entry *child = &folder->children[i];
        if (!S_ISDIR(child->stamp.mode))
            continue;
        size_t length = listing_descend(&scan->name, child->name);
        refresh_folder(scan, child, fd, child->name, depth + 1);
        buf_truncate(&scan->name, length);
    }
}

bool listing_refresh(struct listing *listing, const struct layout *layout, const struct path_rules *rules,
                     enum refresh refresh, struct error *err)
{
    struct scan scan = {.listing = listing, .rules = rules, .refresh = refresh, .started_ms = clock_wall_ms()};
    listing->folders_read = 0;
    for (size_t i = 0; i < layout->root_count; i++) {
        const struct root *root = &layout->roots[i];
        if (route_root_is_nested(layout, i))
            continue;
        buf_append_string(&scan.name, root->prefix);
        refresh_folder(&scan, &listing->roots[i], root->fd, ".", 0);
        buf_free(&scan.name);
        if (scan.entries > MAX_ENTRIES)
            return error_set(err, ERROR_LIMIT, "%s holds over %d files, too many to check; work in a smaller folder",
                             root->path, MAX_ENTRIES);
        if (listing->roots[i].opaque)
            return error_set(err, ERROR_FAILED, "cannot list %s; check its permissions", root->path);
    }
    return true;
}
