/* DvalinCode reads path patterns differently from git. Its files must keep denying all that they denied there. */
#pragma once

#include "core/decide/policy/glob.h"

/* Appends the pattern that matches what `pattern` does in a dvalin.policy.json: brackets and braces are
 * plain characters, and two stars cross folders wherever they stand. */
void dvalin_translate(struct buf *out, const char *pattern);
/* Adds the lines of a .dvalincodeignore. An error gives the line and the cause. */
MUST_USE bool dvalin_add_ignored(struct globs *globs, struct view text, struct error *err);
