/* Text that every match of a PCRE2 pattern must hold, so that a search can pass over the lines without it.
 *
 * Only a small part of the syntax is read: plain and escaped ASCII, simple classes, groups, alternatives, repeats and a
 * leading (?i). Anything else, wherever it stands, gives no literals, since it could change what the rest means. */
#pragma once

#include "core/base/view.h"

enum { LITERALS_MAX = 8 };

struct literal {
    char bytes[32];
    size_t length;
};

/* Every match holds at least one of the items. With none, nothing is known. */
struct literals {
    struct literal items[LITERALS_MAX];
    size_t count;
    bool caseless; /* in ASCII's sense */
};

/* `pattern` must have compiled, which also bounds how deeply it nests. */
struct literals literals_required(const char *pattern);
