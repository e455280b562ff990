#include "core/store/key.h"

#include "core/base/encoding.h"
#include "core/os/file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_KEY_BYTES KIB(16)
/* More than reading and converting can ask for, so that neither moves a buffer and leaves a copy behind. */
#define KEY_FILE_ROOM KIB(128)

static bool take_key(struct buf *key, struct view text, const char *source, struct error *err)
{
    text = view_trim(text);
    for (size_t i = 0; i < text.len; i++)
        if ((unsigned char)text.data[i] <= ' ' || (unsigned char)text.data[i] > '~')
            return error_set(err, ERROR_USAGE,
                             "the key in %s has a space, a line break or a character outside ASCII at position %zu; it "
                             "must hold the key alone",
                             source, i + 1);
    return buf_append_capped(key, text, MAX_KEY_BYTES, source, err);
}

bool key_from_variable(struct buf *key, const char *name, struct error *err)
{
    return take_key(key, view_of(getenv(name)), name, err);
}

static bool read_private(struct buf *bytes, const char *path, struct error *err)
{
    AUTO_FD int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return error_errno(err, "cannot read the key file %s", path);
    if (!S_ISREG(status.st_mode) || status.st_uid != geteuid())
        return error_set(err, ERROR_USAGE, "the key file %s must be a regular file of your own", path);
    if (status.st_mode & 077)
        return error_set(err, ERROR_USAGE, "other users have access to the key file %s; run chmod 600 on it", path);
    return fd_read_all(bytes, fd, MAX_KEY_BYTES, path, err);
}

bool key_from_file(struct buf *key, const char *path, struct error *err)
{
    CLEANUP(buf_wipe) struct buf bytes = {0};
    CLEANUP(buf_wipe) struct buf text = {0};
    buf_reserve(&bytes, KEY_FILE_ROOM);
    buf_reserve(&text, KEY_FILE_ROOM);
    if (!read_private(&bytes, path, err))
        return false;
    if (!encoding_to_utf8(&text, buf_view(&bytes), err))
        return error_prefix(err, "%s", path);
    return take_key(key, buf_view(&text), path, err) &&
           (key->len || error_set(err, ERROR_USAGE, "the key file %s is empty", path));
}
