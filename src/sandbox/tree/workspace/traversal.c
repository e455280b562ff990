#include "sandbox/tree/workspace/traversal.h"

#include "core/base/map.h"
#include "core/os/file.h"
#include "sandbox/tree/workspace/beneath.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

struct tree_item {
    char *leaf;
    enum node_kind kind;
    int folder;
};

struct traversal_level {
    struct stack stack;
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
    stack_close(&level->stack);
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

/* `covered` has the names of the levels above, whiteouts too. */
static bool traversal_read(struct traversal_level *level, int folder, struct map *covered, bool covers)
{
    AUTO_FD int own = fcntl(folder, F_DUPFD_CLOEXEC, 0);
    DIR *stream = own < 0 ? NULL : fdopendir(own);
    if (!stream)
        return false;
    fd_take(&own);
    for (const struct dirent *entry; errno = 0, (entry = readdir(stream));) {
        const char *leaf = entry->d_name;
        if (string_equal(leaf, ".") || string_equal(leaf, "..") || map_has(covered, view_of(leaf)))
            continue;
        if (covers)
            (void)map_slot(covered, view_of(leaf));
        enum node_kind kind = kind_of(stream, entry);
        if (kind != NODE_ABSENT)
            *ARRAY_PUSH(level->items, level->count) = (struct tree_item){string_copy(leaf), kind, folder};
    }
    int cause = errno;
    closedir(stream);
    errno = cause;
    return cause == 0;
}

static bool traversal_load(struct traversal_level *level)
{
    struct map covered = {0};
    bool read = true;
    for (int i = 0; read && i < STACK_LEVELS; i++)
        read = level->stack.folders[i] < 0 || traversal_read(level, level->stack.folders[i], &covered, i != STACK_REAL);
    map_free(&covered, NULL);
    return read;
}

static bool traversal_push(struct traversal *tree, const struct stack *parent, const char *relative)
{
    if (tree->depth == TRAVERSAL_MAX_DEPTH) {
        errno = ENAMETOOLONG;
        return false;
    }
    struct stack stack;
    if (!stack_open(&stack, parent, relative))
        return false;
    struct traversal_level *level = &tree->levels[tree->depth++];
    *level = (struct traversal_level){.stack = stack, .name_length = tree->name.len};
    if (!traversal_load(level)) {
        traversal_leave(tree);
        return false;
    }
    if (level->count)
        qsort(level->items, level->count, sizeof *level->items, compare_items);
    return true;
}

bool traversal_start(struct traversal *tree, const struct root *root, const char *relative, const char *name)
{
    traversal_release(tree);
    tree->levels = memory_new(TRAVERSAL_MAX_DEPTH, sizeof *tree->levels);
    buf_append_string(&tree->name, name);
    const struct stack stack = stack_of(root);
    return traversal_push(tree, &stack, relative);
}

bool traversal_enter(struct traversal *tree, const struct traversal_entry *entry)
{
    return traversal_push(tree, traversal_folder(tree), entry->leaf);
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
        *entry = (struct traversal_entry){item->folder, item->leaf, buf_string(&tree->name), item->kind};
        return true;
    }
    return false;
}

const struct stack *traversal_folder(const struct traversal *tree)
{
    return &tree->levels[tree->depth - 1].stack;
}
