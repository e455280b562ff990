#include "core/os/source.h"

#include <fcntl.h>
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
