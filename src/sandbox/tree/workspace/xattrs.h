/* Extended attributes and access lists of open files, in each platform's own way. Failures set errno. */
#pragma once

#include "core/base/buf.h"

/* Appends two fields (core/proto/fields.h), the name and the value, for each one that is worth carrying to another
 * file. */
MUST_USE bool xattrs_read(struct buf *fields, int fd);
/* Gives the file those, and no access list but theirs. */
MUST_USE bool xattrs_write(int fd, struct view fields);
/* Whether a file that is created in this folder gets an access list from it. */
bool xattrs_are_handed_down(int folder);
