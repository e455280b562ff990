/* A landing replaces a file by renaming another over it. A bind mount of that one file would go on showing the old
 * text, and a file of another user or group would change hands. So once the landing has happened, such a file's old
 * inode gets the new content and is swapped back in. The path holds the whole new content throughout, so a crash needs
 * no repair. */
#pragma once

#include "sandbox/tree/workspace/schedule.h"

/* Before anything is staged: sets `mounted` and `refill` of each item. */
void refill_choose(struct scheduled *items, size_t count, const struct layout *layout);
/* After the last step, and before the spare names are cleared. `remarks`, unless NULL, gets a sentence about the files
 * for which it could not be done. */
void refill_all(const struct steps *steps, const struct scheduled *items, size_t count, struct strings *remarks);
