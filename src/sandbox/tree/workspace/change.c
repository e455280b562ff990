#include "sandbox/tree/workspace/change.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool load_file(struct buf *out, int fd, size_t limit, const char *name, struct error *err)
{
    char block[KIB(16)];
    ssize_t count;
    while ((count = read(fd, block, sizeof block)) > 0)
        if (!buf_append_capped(out, (struct view){block, (size_t)count}, limit, name, err))
            return false;
    return count == 0 || error_errno(err, "cannot read the new content of %s", name);
}

bool change_load(struct buf *out, const struct change *change, size_t cap, struct error *err)
{
    const char *name = change->place.name;
    size_t limit = out->len + size_min(cap, SIZE_MAX - out->len);
    if (!change->source)
        return buf_append_capped(out, buf_view(&change->content), limit, name, err);
    char target[KIB(4)];
    ssize_t length = readlink(change->source, target, sizeof target);
    if (length >= 0)
        return buf_append_capped(out, (struct view){target, (size_t)length}, limit, name, err);
    int fd = open(change->source, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "cannot read the new content of %s", name);
    bool loaded = load_file(out, fd, limit, name, err);
    close(fd);
    return loaded;
}

void changes_free(struct changes *changes)
{
    for (size_t i = 0; i < changes->count; i++)
        change_free(&changes->items[i]);
    free(changes->items);
    *changes = (struct changes){0};
}

static int changes_compare(const void *left, const void *right)
{
    return strcmp(((const struct change *)left)->place.name, ((const struct change *)right)->place.name);
}

void changes_sort(struct changes *changes)
{
    if (changes->count)
        qsort(changes->items, changes->count, sizeof *changes->items, changes_compare);
}

void changes_drop(struct changes *changes, const bool *dropped)
{
    size_t kept = 0;
    for (size_t i = 0; i < changes->count; i++) {
        if (dropped[i])
            change_free(&changes->items[i]);
        else
            changes->items[kept++] = changes->items[i];
    }
    changes->count = kept;
}

bool node_same_content(const struct node *left, const struct node *right)
{
    if (left->kind != right->kind)
        return false;
    return left->kind == NODE_ABSENT || left->kind == NODE_FOLDER || digest_equal(&left->digest, &right->digest) ||
           (left->identity && left->identity == right->identity);
}

bool node_same(const struct node *left, const struct node *right)
{
    return node_same_content(left, right) && left->mode == right->mode;
}

bool change_is_touch(const struct change *change)
{
    return (change->modified.tv_sec || change->modified.tv_nsec) && change->before.kind == NODE_FILE &&
           change->before.mode == change->after.mode && node_same_content(&change->before, &change->after);
}

bool change_is_chmod(const struct change *change)
{
    return change->before.kind == NODE_FILE && change->before.mode != change->after.mode &&
           node_same_content(&change->before, &change->after);
}

bool change_refuse_written(const char *name, struct error *err)
{
    return error_set(
        err, ERROR_STALE,
        "conflict: another program has %s open for writing, and would lose what it writes if the file were "
        "replaced or removed; stop that program first",
        name);
}
