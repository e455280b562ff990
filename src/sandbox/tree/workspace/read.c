#include "sandbox/tree/workspace/read.h"

#include "core/base/utf8.h"
#include "core/os/file.h"
#include "sandbox/tree/workspace/aliases.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/node.h"
#include "sandbox/tree/workspace/stack.h"

#include <fcntl.h>
#include <unistd.h>

#define WINDOW_BYTES KIB(256)
#define TAIL_BYTES KIB(16)
/* How far the gate will look for a line, so that a sparse terabyte cannot stall it. */
#define MAX_SKIPPED MIB(2048)
/* How long it will look for a hard link's other names. */
enum { ALIAS_PATIENCE_MS = 2000 };

static bool read_at(struct buf *out, int fd, uint64_t offset, size_t count, const char *name, struct error *err)
{
    ssize_t got = pread(fd, buf_reserve(out, count), count, (off_t)offset);
    buf_commit(out, got < 0 ? 0 : (size_t)got);
    return got >= 0 || error_errno(err, "cannot read %s", name);
}

/* Finds where line `wanted` starts, or the last line if there are fewer. */
static bool seek_line(uint64_t *offset, uint64_t *line, int fd, uint64_t wanted, const char *name, struct error *err)
{
    AUTO_BUF struct buf block = {0};
    *offset = 0;
    *line = 1;
    for (uint64_t position = 0; *line < wanted; position += block.len) {
        if (position >= MAX_SKIPPED)
            return error_set(err, ERROR_LIMIT, "that line is more than 2 GiB into %s; use a command such as sed", name);
        buf_truncate(&block, 0);
        if (!read_at(&block, fd, position, WINDOW_BYTES, name, err))
            return false;
        if (!block.len)
            break;
        for (size_t used = 0; *line < wanted; ++*line) {
            size_t end = view_find_byte(view_from(buf_view(&block), used), '\n');
            if (end == NOT_FOUND)
                break;
            used += end + 1;
            *offset = position + used;
        }
    }
    return true;
}

/* Where the first whole line starts, or failing that the first whole character. */
static size_t clean_start(struct view tail)
{
    size_t end = view_find_byte(tail, '\n');
    if (end != NOT_FOUND && end + 1 < tail.len)
        return end + 1;
    size_t start = 0;
    while (start < size_min(tail.len, 3) && ((unsigned char)tail.data[start] & 0xC0) == 0x80)
        start++;
    return start;
}

static bool read_window(struct reading *reading, int fd, uint64_t from_line, const char *name, struct error *err)
{
    uint64_t offset;
    if (!seek_line(&offset, &reading->first_line, fd, from_line, name, err))
        return false;
    uint64_t tail_offset = reading->node.size - TAIL_BYTES;
    bool reaches_tail = offset + WINDOW_BYTES >= tail_offset;
    if (!read_at(&reading->bytes, fd, offset, WINDOW_BYTES + (reaches_tail ? TAIL_BYTES : 0), name, err))
        return false;
    buf_truncate(&reading->bytes, utf8_complete(buf_view(&reading->bytes)));
    reading->gap_at = reading->bytes.len;
    if (reaches_tail)
        return true;
    AUTO_BUF struct buf tail = {0};
    if (!read_at(&tail, fd, tail_offset, TAIL_BYTES, name, err))
        return false;
    buf_append(&reading->bytes, view_from(buf_view(&tail), clean_start(buf_view(&tail))));
    return true;
}

static void describe_whole(struct reading *reading)
{
    reading->node.size = reading->bytes.len;
    reading->node.digest = digest_of(buf_view(&reading->bytes));
}

bool workspace_read(struct workspace *workspace, struct reading *reading, const struct place *place, uint64_t from_line,
                    const struct path_rules *rules, struct error *err)
{
    const char *leaf;
    struct stat status;
    AUTO_FD int parent = stack_parent_in(&workspace->layout.roots[place->root], place->relative, &leaf);
    if (parent < 0 || fstatat(parent, leaf, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return open_failure(place->name, err);
    reading->first_line = 1;
    if (S_ISLNK(status.st_mode)) {
        reading->node = (struct node){.kind = NODE_LINK, .mode = 0777};
        if (!link_read(&reading->bytes, parent, leaf, place->name, err))
            return false;
        describe_whole(reading);
        return true;
    }
    AUTO_FD int fd = -1;
    if (!regular_open(&fd, &status, parent, leaf, place->name, err) ||
        !aliases_permit(workspace_real(workspace), rules, &status, place->name, ALIAS_PATIENCE_MS, err))
        return false;
    reading->node = (struct node){.kind = NODE_FILE, .mode = status.st_mode & 0777, .size = (uint64_t)status.st_size};
    if (reading->node.size > WORKSPACE_MAX_FILE)
        return read_window(reading, fd, from_line, place->name, err);
    if (!fd_read_all(&reading->bytes, fd, WORKSPACE_MAX_FILE, place->name, err))
        return false;
    describe_whole(reading);
    return true;
}
