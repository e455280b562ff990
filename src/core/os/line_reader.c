#include "core/os/line_reader.h"

#include "core/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

bool line_reader_open(struct line_reader *reader, const char *path, size_t cap, struct error *err)
{
    AUTO_FD int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return error_errno(err, "cannot read %s", path);
    if (!S_ISREG(status.st_mode))
        return error_set(err, ERROR_INVALID, "%s is not a regular file", path);
    *reader = (struct line_reader){.path = string_copy(path), .fd = fd_take(&fd), .cap = cap};
    return true;
}

void line_reader_close(struct line_reader *reader)
{
    if (reader->path)
        close(reader->fd);
    free(reader->path);
    buf_free(&reader->bytes);
    *reader = (struct line_reader){0};
}

static ssize_t line_reader_fill(struct line_reader *reader)
{
    buf_consume(&reader->bytes, reader->consumed);
    reader->consumed = 0;
    ssize_t count = 0;
    do
        count = read(reader->fd, buf_reserve(&reader->bytes, KIB(64)), KIB(64));
    while (count < 0 && errno == EINTR);
    if (count > 0)
        buf_commit(&reader->bytes, (size_t)count);
    return count;
}

enum line_state line_reader_next(struct line_reader *reader, struct view *line, struct error *err)
{
    for (size_t searched = 0;;) {
        struct view rest = view_from(buf_view(&reader->bytes), reader->consumed);
        size_t newline = view_find_byte(view_from(rest, searched), '\n');
        searched = newline == NOT_FOUND ? rest.len : searched + newline;
        if (searched > reader->cap) {
            error_format(err, ERROR_LIMIT, "the line is longer than the limit of %zu bytes", reader->cap);
            return LINE_FAILED;
        }
        if (newline != NOT_FOUND) {
            *line = view_slice(rest, 0, searched);
            reader->consumed += searched + 1;
            return LINE_WHOLE;
        }
        ssize_t count = line_reader_fill(reader);
        if (count < 0) {
            error_format_errno(err, "cannot read %s", reader->path);
            return LINE_FAILED;
        }
        if (count == 0) {
            *line = buf_view(&reader->bytes);
            reader->consumed = line->len;
            return line->len ? LINE_TORN : LINE_END;
        }
    }
}
