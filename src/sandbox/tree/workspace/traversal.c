#include "sandbox/tree/workspace/traversal.h"

#include "core/os/file.h"
#include "sandbox/tree/workspace/beneath.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

struct tree_item {
    char *leaf;
    enum node_kind kind;
};

struct traversal_level {
    DIR *stream;
    struct tree_item *items;
    size_t count;
    size_t next;
    size_t name_length;
};

static void traversal_leave(struct traversal *tree)
{
    struct traversal_level *level = &tree->levels[--tree->depth];
    for (size_t i = 0; i < level->count; i++)
        free(level->items[i].leaf);
    free(level->items);
    closedir(level->stream);
}

void traversal_release(struct traversal *tree)
{
    while (tree->depth)
        traversal_leave(tree);
    free(tree->levels);
    buf_free(&tree->name);
    *tree = (struct traversal){0};
}

static enum node_kind kind_of(DIR *stream, const struct dirent *entry)
{
    struct stat status = {.st_mode = (mode_t)DTTOIF(entry->d_type)};
    if (entry->d_type == DT_UNKNOWN && fstatat(dirfd(stream), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return NODE_ABSENT;
    if (S_ISREG(status.st_mode))
        return NODE_FILE;
    if (S_ISDIR(status.st_mode))
        return NODE_FOLDER;
    return S_ISLNK(status.st_mode) ? NODE_LINK : NODE_ABSENT;
}

static int sorting_byte(const struct tree_item *item, size_t index)
{
    return !item->leaf[index] && item->kind == NODE_FOLDER ? '/' : (unsigned char)item->leaf[index];
}

/* A folder sorts as if a slash followed it, which puts whole paths in order. */
static int compare_items(const void *left_item, const void *right_item)
{
    const struct tree_item *left = left_item;
    const struct tree_item *right = right_item;
    size_t index = 0;
    while (left->leaf[index] && left->leaf[index] == right->leaf[index])
        index++;
    return sorting_byte(left, index) - sorting_byte(right, index);
}

static bool traversal_load(struct traversal_level *level)
{
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(level->stream);
        if (!entry)
            return errno == 0;
        enum node_kind kind = kind_of(level->stream, entry);
        if (kind != NODE_ABSENT && !string_equal(entry->d_name, ".") && !string_equal(entry->d_name, ".."))
            *ARRAY_PUSH(level->items, level->count) = (struct tree_item){string_copy(entry->d_name), kind};
    }
}

static bool traversal_push(struct traversal *tree, int folder, const char *relative)
{
    if (tree->depth == TRAVERSAL_MAX_DEPTH) {
        errno = ENAMETOOLONG;
        return false;
    }
    AUTO_FD int fd = beneath_open(folder, relative, O_DIRECTORY);
    DIR *stream = fd < 0 ? NULL : fdopendir(fd);
    if (!stream)
        return false;
    fd_take(&fd);
    struct traversal_level *level = &tree->levels[tree->depth++];
    *level = (struct traversal_level){.stream = stream, .name_length = tree->name.len};
    if (!traversal_load(level)) {
        traversal_leave(tree);
        return false;
    }
    if (level->count)
        qsort(level->items, level->count, sizeof *level->items, compare_items);
    return true;
}

bool traversal_start(struct traversal *tree, int root, const char *relative, const char *name)
{
    traversal_release(tree);
    tree->levels = memory_new(TRAVERSAL_MAX_DEPTH, sizeof *tree->levels);
    buf_append_string(&tree->name, name);
    return traversal_push(tree, root, relative);
}

bool traversal_enter(struct traversal *tree, const struct traversal_entry *entry)
{
    return traversal_push(tree, entry->folder, entry->leaf);
}

bool traversal_next(struct traversal *tree, struct traversal_entry *entry)
{
    for (; tree->depth; traversal_leave(tree)) {
        struct traversal_level *level = &tree->levels[tree->depth - 1];
        if (level->next == level->count)
            continue;
        const struct tree_item *item = &level->items[level->next++];
        buf_truncate(&tree->name, level->name_length);
        if (level->name_length)
            buf_append_byte(&tree->name, '/');
        buf_append_string(&tree->name, item->leaf);
        *entry = (struct traversal_entry){dirfd(level->stream), item->leaf, buf_string(&tree->name), item->kind};
        return true;
    }
    return false;
}

int traversal_folder(const struct traversal *tree)
{
    return dirfd(tree->levels[tree->depth - 1].stream);
}
