/* How the kernel's overlay records things in an upper folder. */
#pragma once

#include "core/base/memory.h"

#include <sys/stat.h>

/* Whether an entry stands for a removal. */
bool marks_whiteout(const struct stat *status);
/* Whether an open folder replaces the real one, and does not add to it. Failure sets errno. */
MUST_USE bool marks_read_opaque(bool *opaque, int folder);
/* Removes an open file's extended attributes whose names begin with `prefix`. `*others` tells whether any are left. */
MUST_USE bool marks_strip(int file, const char *prefix, bool *others);
