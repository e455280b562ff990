/* Matches one component of a path pattern against one name: `*`, `?`, `[…]` and `\`, byte by byte as git does. */
#pragma once

#include "core/base/view.h"

/* The length of the literal, escape or bracket expression that starts `pattern`; 0 if it is malformed. */
size_t wildcard_element_length(struct view pattern);
/* A malformed element matches nothing. */
bool wildcard_matches(struct view pattern, struct view name);
