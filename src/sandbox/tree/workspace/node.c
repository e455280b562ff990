#include "sandbox/tree/workspace/node.h"

#include "core/os/file.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/stack.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool open_failure(const char *name, struct error *err)
{
    if (errno == ELOOP)
        return error_set(err, ERROR_STALE, "a link has taken the place of %s or of a folder above it", name);
    return error_errno(err, "cannot open %s", name);
}

static uint64_t number_for(const uint64_t *facts, size_t count)
{
    struct digest digest = digest_of((struct view){(const char *)facts, count * sizeof *facts});
    digest.hex[16] = '\0';
    return strtoull(digest.hex, NULL, 16) | 1;
}

uint64_t status_identity(const struct stat *status)
{
    /* The device's number is left out, since it can differ after a restart. */
    struct timespec modified = status_modified(status);
    const uint64_t facts[] = {status->st_ino, status->st_mode, (uint64_t)status->st_size, (uint64_t)modified.tv_sec,
                              (uint64_t)modified.tv_nsec};
    return number_for(facts, S_ISDIR(status->st_mode) ? 1 : COUNT_OF(facts));
}

/* With the change time, it also shows a write after which the modification time was set back. */
static uint64_t large_identity(const struct stat *status)
{
    const uint64_t facts[] = {status_identity(status), (uint64_t)status_changed_ns(status)};
    return number_for(facts, COUNT_OF(facts));
}

bool link_read(struct buf *target, int folder, const char *leaf, const char *name, struct error *err)
{
    ssize_t count = readlinkat(folder, leaf, buf_reserve(target, KIB(4)), KIB(4));
    buf_commit(target, count < 0 ? 0 : (size_t)count);
    return count >= 0 || error_errno(err, "cannot read the link %s", name);
}

static bool require_regular(const struct stat *status, const char *name, struct error *err)
{
    if (S_ISDIR(status->st_mode))
        return error_set(err, ERROR_INVALID, "%s is a folder, not a file", name);
    return S_ISREG(status->st_mode) || error_set(err, ERROR_INVALID, "%s is not a regular file", name);
}

bool regular_open(int *fd, struct stat *status, int folder, const char *leaf, const char *name, struct error *err)
{
    *fd = beneath_open(folder, leaf, 0);
    if (*fd < 0 || fstat(*fd, status) != 0)
        return open_failure(name, err);
    return require_regular(status, name, err);
}

static bool hash_file(struct node *node, int fd, int copy, const char *name, struct error *err)
{
    AUTO_FREE char *block = memory_resize(NULL, KIB(64), 1);
    struct hasher *hasher = hasher_new();
    bool sound = true;
    uint64_t most = node->size > NODE_MAX_HASHED ? node->size : NODE_MAX_HASHED;
    for (node->size = 0; sound;) {
        ssize_t count = read(fd, block, KIB(64));
        if (count <= 0) {
            sound = count == 0 || error_errno(err, "cannot read %s", name);
            break;
        }
        struct view bytes = {block, (size_t)count};
        hasher_add(hasher, bytes);
        node->size += bytes.len;
        if (node->size > most)
            sound = error_set(err, ERROR_STALE, "%s is still being written", name);
        else if (copy >= 0)
            sound = fd_write_all(copy, bytes, "a copy of the old content", err);
    }
    node->digest = hasher_finish(hasher);
    return sound;
}

/* ELF, an archive of objects, Mach-O in its 64-bit and universal forms (the second also a Java class), WebAssembly. */
static bool is_object_code(int fd)
{
    static const char *const signatures[] = {"\177ELF", "!<ar", "\317\372\355\376", "\312\376\272\276", "\0asm"};
    char start[4];
    bool whole = pread(fd, start, sizeof start, 0) == sizeof start;
    for (size_t i = 0; whole && i < COUNT_OF(signatures); i++)
        if (memcmp(start, signatures[i], sizeof start) == 0)
            return true;
    return false;
}

bool node_is_object_code(int folder, const char *leaf)
{
    AUTO_FD int fd = beneath_open(folder, leaf, 0);
    return fd >= 0 && is_object_code(fd);
}

static bool examine_link(struct node *node, int folder, const char *leaf, int copy, const char *name, struct error *err)
{
    AUTO_BUF struct buf target = {0};
    if (!link_read(&target, folder, leaf, name, err))
        return false;
    *node = (struct node){.kind = NODE_LINK, .mode = 0777, .size = target.len, .digest = digest_of(buf_view(&target))};
    return copy < 0 || fd_write_all(copy, buf_view(&target), "a copy of the old link", err);
}

bool node_examine(struct node *node, struct stat *status, int folder, const char *leaf, int copy, const char *name,
                  struct error *err)
{
    *node = (struct node){0};
    if (fstatat(folder, leaf, status, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT || error_errno(err, "cannot examine %s", name);
    if (S_ISLNK(status->st_mode))
        return examine_link(node, folder, leaf, copy, name, err);
    if (S_ISDIR(status->st_mode)) {
        *node = (struct node){.kind = NODE_FOLDER, .mode = status->st_mode & 0777};
        return true;
    }
    AUTO_FD int fd = -1;
    if (!require_regular(status, name, err) || !regular_open(&fd, status, folder, leaf, name, err))
        return false;
    *node = (struct node){.kind = NODE_FILE,
                          .mode = status->st_mode & 0777,
                          .size = (uint64_t)status->st_size,
                          .compiled = is_object_code(fd),
                          .modified_ns = status_modified_ns(status)};
    if (node->size > NODE_MAX_HASHED)
        node->identity = large_identity(status);
    return (node->identity && copy < 0) || hash_file(node, fd, copy, name, err);
}

/* No digest unless `fd` is a regular file. `status` is from after the reading. */
static struct digest digest_of_open(int fd, struct stat *status)
{
    if (fd < 0 || fstat(fd, status) != 0 || !S_ISREG(status->st_mode))
        return (struct digest){0};
    struct node node = {.size = (uint64_t)status->st_size};
    return hash_file(&node, fd, -1, "a file", NULL) && fstat(fd, status) == 0 ? node.digest : (struct digest){0};
}

static struct digest digest_of_path(const char *path)
{
    struct stat status;
    AUTO_FD int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    return digest_of_open(fd, &status);
}

bool node_path_has_digest(const char *path, const struct digest *digest)
{
    struct digest found = digest_of_path(path);
    return digest_equal(&found, digest);
}

void workspace_hash(struct workspace *workspace, struct change *change, enum side side)
{
    struct node *node = side == SIDE_BEFORE ? &change->before : &change->after;
    if (node->kind != NODE_FILE || node->digest.hex[0])
        return;
    if (side == SIDE_AFTER && change->source) {
        node->digest = digest_of_path(change->source);
    } else if (node->identity) {
        struct stat status;
        AUTO_FD int fd = beneath_open(workspace->layout.roots[change->place.root].fd, change->place.relative, 0);
        struct digest digest = digest_of_open(fd, &status);
        if (digest.hex[0] && large_identity(&status) == node->identity)
            node->digest = digest;
    }
}

bool workspace_examine(struct workspace *workspace, struct node *node, const struct place *place, struct error *err)
{
    const char *leaf;
    struct stat status;
    *node = (struct node){0};
    AUTO_FD int parent = stack_parent_in(&workspace->layout.roots[place->root], place->relative, &leaf);
    if (parent < 0)
        return errno == ENOENT || errno == ENOTDIR || open_failure(place->name, err);
    return node_examine(node, &status, parent, leaf, -1, place->name, err);
}

bool workspace_entries(struct workspace *workspace, struct strings *names, const struct place *place, struct error *err)
{
    const struct stack root = stack_of(&workspace->layout.roots[place->root]);
    AUTO_STACK struct stack folder = STACK_EMPTY;
    return stack_open(&folder, &root, place->relative) ? stack_list(names, &folder, place->name, err)
                                                       : open_failure(place->name, err);
}
