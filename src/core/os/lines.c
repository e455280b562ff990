#include "core/os/lines.h"

#include "core/os/file.h"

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
