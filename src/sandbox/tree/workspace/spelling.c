#include "sandbox/tree/workspace/spelling.h"

#include "core/os/file.h"

#include <errno.h>
#include <fcntl.h>

bool spelling_is_doubtful(int folder, const char *name)
{
    AUTO_FREE char *flipped = string_copy(name);
    for (char *byte = flipped; *byte; byte++) {
        /* Each file system has its own idea of which other characters are equal. */
        if ((unsigned char)*byte > 0x7f)
            return true;
        if (ascii_lower(*byte) >= 'a' && ascii_lower(*byte) <= 'z')
            *byte = (char)(*byte ^ ('a' - 'A'));
    }
    struct stat status;
    return !string_equal(flipped, name) &&
           (fstatat(folder, flipped, &status, AT_SYMLINK_NOFOLLOW) == 0 || errno != ENOENT);
}

bool spelling_find(struct buf *listed, int folder, const char *name, const struct stat *found, struct error *err)
{
    AUTO_STRINGS struct strings names = {0};
    if (!fd_list(&names, folder, name, err))
        return false;
    if (strings_contain(&names, name))
        return true;
    const char *match = NULL;
    size_t matches = 0;
    for (size_t i = 0; i < names.count; i++) {
        struct stat status;
        if (fstatat(folder, names.items[i], &status, AT_SYMLINK_NOFOLLOW) == 0 && status.st_dev == found->st_dev &&
            status.st_ino == found->st_ino) {
            match = names.items[i];
            matches++;
        }
    }
    if (matches != 1)
        return error_set(err, ERROR_DENIED, "%s is not spelt as its folder lists it; use the listed name", name);
    buf_append_string(listed, match);
    return true;
}
