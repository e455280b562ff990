/* A workspace's record of the build output that commands made: one key a line, only ever appended to, so that runs can
 * share it. Its folder's name carries the version. Losing it only makes a change ask, so nothing here reports errors.
 */
#pragma once

#include "core/store/folders.h"

/* Fills the empty `lines`. A record that has grown large loses its older part, perhaps in the middle of a line. */
void made_file_read(struct buf *lines, const struct folders *folders, const char *workspace);
void made_file_append(const struct folders *folders, const char *workspace, struct view lines);
