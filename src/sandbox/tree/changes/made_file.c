#include "sandbox/tree/changes/made_file.h"

#include "core/base/digest.h"
#include "core/os/file.h"

#include <fcntl.h>
#include <unistd.h>

#define MAX_RECORD MIB(128)
#define TRIM_ABOVE MIB(16)

static char *made_file_path(const struct folders *folders, const char *workspace)
{
    return string_format("%s/%.32s", folders->made, digest_of(view_of(workspace)).hex);
}

void made_file_read(struct buf *lines, const struct folders *folders, const char *workspace)
{
    AUTO_FREE char *path = made_file_path(folders, workspace);
    struct error err;
    if (!file_read(lines, path, MAX_RECORD, &err)) {
        buf_free(lines);
        if (err.kind == ERROR_LIMIT)
            unlink(path);
    } else if (lines->len > TRIM_ABOVE) {
        buf_consume(lines, lines->len - TRIM_ABOVE / 2);
        if (!file_replace(path, buf_view(lines), 0600, &err))
            unlink(path);
    }
}

void made_file_append(const struct folders *folders, const char *workspace, struct view lines)
{
    AUTO_FREE char *path = made_file_path(folders, workspace);
    struct error err;
    if (!lines.len)
        return;
    AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd >= 0 && !fd_write_all(fd, lines, path, &err))
        unlink(path);
}
