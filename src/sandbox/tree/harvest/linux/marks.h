/* How the kernel's overlay records things in an upper folder. */
#pragma once

#include "core/base/memory.h"

#include <sys/stat.h>

/* An open file's or folder's extended attributes, in sum. */
struct marks {
    bool copied_up; /* it came from the real tree, perhaps under another name */
    bool tagged;    /* it has `user.` attributes besides the overlay's */
    bool listed;    /* it has an access list */
    uint64_t sum;   /* of those attributes and lists, whatever their order */
};

MUST_USE bool marks_read(struct marks *marks, int fd);
/* Removes an open file's extended attributes whose names begin with `prefix`. */
MUST_USE bool marks_strip(int file, const char *prefix);
