/* What a file or a folder has besides its content and permission bits: its owner, group, access list and extended
 * attributes, and a folder's set-group and sticky bits. They travel as text, which the undo log stores as it is:
 * "OWNER:GROUP:BITS:XATTRS", with three decimal numbers and the fields of xattrs.h in base 64. An owner or a group that
 * is this user's own is left empty, and if nothing is unusual the whole text is. */
#pragma once

#include "sandbox/tree/workspace/roots.h"

/* The caller frees it. NULL, with errno set, if they cannot be read. */
char *attributes_read(int fd);
/* Call it before the permission bits are set. The owner and group are set as far as this user may, which the caller can
 * check; any other failure sets errno. */
MUST_USE bool attributes_write(int fd, const char *text);

/* The owner, group, access list and extended attributes of a file or a folder, as ASCII text for
 * `change.attributes` that the caller frees: "" if it has only what is usual, NULL if they cannot be read. */
char *workspace_attributes(struct workspace *workspace, const struct place *place);
