/* Lists of byte strings in a message's body, for what must arrive exactly as it is, such as a file's name. */
#pragma once

#include "core/base/buf.h"

/* A field is its length in decimal, a colon, and any bytes. */
void field_add(struct buf *fields, struct view value);
/* A field whose first byte says what the rest is. */
void field_add_tagged(struct buf *fields, char tag, struct view value);
/* False at the end, and at anything malformed. */
bool field_next(struct view *fields, struct view *value);
bool field_next_tagged(struct view *fields, char *tag, struct view *value);
/* A copy of the next field, or of "" if there is none. The caller frees it. */
NEVER_NULL char *field_take(struct view *fields);
