#include "core/os/lines.h"

#include "core/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

bool line_file_create(struct line_file *file, const char *path, struct error *err)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_errno(err, "cannot create %s", path);
    *file = (struct line_file){.path = string_copy(path), .fd = fd};
    return true;
}

void line_file_close(struct line_file *file)
{
    if (file->path)
        close(file->fd);
    free(file->path);
    *file = (struct line_file){0};
}

bool line_file_append(struct line_file *file, struct view line, struct error *err)
{
    if (file->torn && ftruncate(file->fd, file->size) != 0)
        return error_errno(err, "cannot write %s", file->path);
    bool written = fd_write_all(file->fd, line, file->path, err);
    if (written)
        file->size += (off_t)line.len;
    file->torn = !written && ftruncate(file->fd, file->size) != 0;
    return written;
}

bool line_file_check(const struct line_file *file, struct error *err)
{
    struct stat status;
    if (fstat(file->fd, &status) != 0)
        return error_errno(err, "cannot write %s", file->path);
    if (status.st_nlink == 0 || (status.st_size != file->size && !file->torn))
        return error_set(err, ERROR_FAILED, "another program removed or changed %s; start Holdfast again", file->path);
    return true;
}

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

static ssize_t read_more(struct line_reader *reader)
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
        ssize_t count = read_more(reader);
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
