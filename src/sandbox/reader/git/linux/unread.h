/* Tracked files that git may not open. Git trusts a file's stat data only if the index is newer by a whole second. It
 * reads any other file, and calls it modified if it cannot. This goes by the stat data to the nanosecond instead. */
#pragma once

#include "sandbox/reader/git/linux/checkout.h"

/* Zero is valid. */
struct unread {
    bool listed;
    struct map untouched; /* by name: the id of the blob in the index */
};

void unread_free(struct unread *unread);
/* For a file that git calls modified. If git could not open it and it is as the index has it, this lends the id of its
 * blob. Otherwise it returns NULL, and notes a file that git could not open. */
const char *unread_find_untouched(struct unread *unread, struct finding *finding, const struct checkout *checkout,
                                  struct view name);
