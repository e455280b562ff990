#include "sandbox/tree/workspace/stack.h"

#include "core/os/descriptor.h"
#include "core/os/file.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/roots.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

struct stack stack_of(const struct root *root)
{
    return (struct stack){{-1, root->layer ? root->layer : -1, root->fd}};
}

struct stack stack_of_real(const struct root *root)
{
    return (struct stack){{-1, -1, root->fd}};
}

void stack_close(struct stack *stack)
{
    for (int level = 0; level < STACK_LEVELS; level++)
        fd_close(&stack->folders[level]);
}

bool stack_is_whiteout(const struct stat *status)
{
    return S_ISCHR(status->st_mode) && status->st_rdev == 0;
}

static bool stack_is_plain(const struct stack *stack)
{
    return stack->folders[STACK_UPPER] < 0 && stack->folders[STACK_LAYER] < 0 && stack->folders[STACK_REAL] >= 0;
}

int stack_find(const struct stack *stack, const char *leaf, struct stat *status)
{
    for (int level = 0; level < STACK_LEVELS; level++) {
        if (stack->folders[level] < 0)
            continue;
        if (fstatat(stack->folders[level], leaf, status, AT_SYMLINK_NOFOLLOW) != 0) {
            if (errno != ENOENT)
                return -1;
        } else if (level == STACK_REAL || !stack_is_whiteout(status)) {
            return level;
        } else {
            break;
        }
    }
    errno = ENOENT;
    return -1;
}

/* Folders merge from the top down to the first that is opaque, or to the first thing that is no folder. */
static bool stack_descend(struct stack *opened, const struct stack *from, const char *leaf)
{
    struct stat status;
    int top = stack_find(from, leaf, &status);
    bool opaque = false;
    for (int level = top; top >= 0 && level < STACK_LEVELS && !opaque; level++) {
        if (from->folders[level] < 0)
            continue;
        int folder = opened->folders[level] = beneath_open(from->folders[level], leaf, O_DIRECTORY);
        if (folder < 0 && (level == top || errno != ENOENT))
            return level != top && (errno == ENOTDIR || errno == ELOOP);
        if (folder >= 0 && level != STACK_REAL && !stack_read_opaque(&opaque, folder))
            return false;
    }
    return top >= 0;
}

static bool stack_walk(struct stack *opened, const struct stack *from, const char *relative)
{
    if (stack_is_plain(from)) {
        opened->folders[STACK_REAL] = beneath_open(from->folders[STACK_REAL], relative, O_DIRECTORY);
        return opened->folders[STACK_REAL] >= 0;
    }
    const char *slash = strchr(relative, '/');
    if (!slash)
        return stack_descend(opened, from, *relative ? relative : ".");
    AUTO_FREE char *first = view_copy((struct view){relative, (size_t)(slash - relative)});
    AUTO_STACK struct stack inner = STACK_EMPTY;
    return stack_descend(&inner, from, first) && stack_walk(opened, &inner, slash + 1);
}

bool stack_open(struct stack *opened, const struct stack *from, const char *relative)
{
    *opened = STACK_EMPTY;
    if (stack_walk(opened, from, relative))
        return true;
    stack_close(opened);
    return false;
}

bool stack_open_parent(struct stack *opened, const struct stack *from, const char *relative, const char **leaf)
{
    size_t length = path_parent_length(view_of(relative));
    AUTO_FREE char *parent = view_copy((struct view){relative, length});
    *leaf = *relative ? relative + length + (length > 0) : ".";
    return stack_open(opened, from, parent);
}

int stack_parent(const struct stack *from, const char *relative, const char **leaf)
{
    if (stack_is_plain(from))
        return beneath_parent(from->folders[STACK_REAL], relative, leaf);
    AUTO_STACK struct stack parent = STACK_EMPTY;
    struct stat status;
    int level = stack_open_parent(&parent, from, relative, leaf) ? stack_find(&parent, *leaf, &status) : -1;
    return level < 0 ? -1 : fd_take(&parent.folders[level]);
}

int stack_parent_in(const struct root *root, const char *relative, const char **leaf)
{
    const struct stack stack = stack_of(root);
    return stack_parent(&stack, relative, leaf);
}

bool stack_look(const struct stack *from, const char *relative, struct stat *status)
{
    const char *leaf;
    AUTO_STACK struct stack parent = STACK_EMPTY;
    return stack_open_parent(&parent, from, relative, &leaf) && stack_find(&parent, leaf, status) >= 0;
}

bool stack_list(struct strings *names, const struct stack *stack, const char *what, struct error *err)
{
    if (stack_is_plain(stack))
        return fd_list(names, stack->folders[STACK_REAL], what, err);
    AUTO_STRINGS struct strings all = {0};
    for (int level = 0; level < STACK_LEVELS; level++)
        if (stack->folders[level] >= 0 && !fd_list(&all, stack->folders[level], what, err))
            return false;
    struct stat status;
    for (size_t i = 0; i < all.count; i++)
        if ((!i || !string_equal(all.items[i], all.items[i - 1])) && stack_find(stack, all.items[i], &status) >= 0)
            strings_add(names, all.items[i]);
    return true;
}
