/* Looks into validated JSON text without parsing it, for what must be hashed, echoed or pointed at as it was written.
 */
#pragma once

#include "core/base/json_text.h"

/* The member's value, or an empty view. */
struct view json_raw_member(struct view object, const char *name);
/* Whether `value` is a string that decodes to `text`. */
bool json_raw_is(struct view value, const char *text);
/* The line, from 1, on which `part` begins within `whole`. */
size_t json_line_of(struct view whole, struct view part);
