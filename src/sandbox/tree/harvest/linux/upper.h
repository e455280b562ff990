/* One entry of an upper folder, made safe to read and to land. */
#pragma once

#include "core/proto/change.h"
#include "sandbox/tree/harvest/linux/marks.h"

#include <sys/stat.h>

/* Opens a folder, and first gives its owner the `rights` that `status` lacks. Failure sets errno. */
int upper_open_folder(int parent, const char *leaf, const struct stat *status, unsigned rights);
/* Fills a node with what `status` says, and reads nothing. */
struct node upper_outline(const struct stat *status);
/* Whether the files of this name in two folders can be read and are equal. */
bool upper_has_same_bytes(int upper, int real, const char *leaf);
/* Marks the upper folder's file as a copy if it has the mode and the bytes of the one in the `real` folder, which may
 * be -1. The draft can then let go of it once the person changes theirs. */
void upper_mark_if_copy(int upper, int real, const char *leaf, const struct stat *status);
/* Fills `after` and `modified`, a link's `content`, and a file's `attributes` if it has an access list. `marks` gets
 * what a file had before it was disarmed. `status` is of a file, a link or a folder. */
MUST_USE bool upper_examine(struct change *change, struct marks *marks, int parent, const char *leaf,
                            const struct stat *status, struct error *err);
