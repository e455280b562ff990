/* What the highlighter knows of each language. Private to highlight.c. Lists of words are separated by spaces. */
#pragma once

#include "ui/text/style.h"

enum region_rule {
    REGION_LONG = 1 << 0,       /* may go on in the next line */
    REGION_ESCAPES = 1 << 1,    /* a backslash hides the next byte */
    REGION_LINE_START = 1 << 2, /* opens only in the first column */
    REGION_WORD_START = 1 << 3, /* opens only there or after a blank */
    REGION_CHARACTER = 1 << 4,  /* holds one character or escape, which tells it from a lifetime */
};

/* Text from `open` to `close`, or to the line's end if that is NULL. The first in a list that fits wins. */
struct region {
    const char *open;
    const char *close;
    enum tone tone;
    unsigned rules;
};

enum language_rule {
    LANGUAGE_CASELESS = 1 << 0, /* its keywords are listed in lower case */
    LANGUAGE_CALLS = 1 << 1,    /* a word before a bracket is a function */
    LANGUAGE_CAPITALS = 1 << 2, /* a word like This is a type */
    LANGUAGE_KEYS = 1 << 3,     /* a word or string before a colon or an equals sign is a key */
    LANGUAGE_DASHES = 1 << 4,   /* words may hold dashes */
    LANGUAGE_TAGS = 1 << 5,     /* a word after < or </ is a keyword */
};

struct language {
    const char *names; /* fence names, extensions and whole file names, in lower case */
    const struct region *regions;
    unsigned rules;
    const char *sigils; /* a word that starts with one of these is a directive, variable or annotation */
    const char *keywords;
    const char *types;
};

/* Ends with a zeroed row, as each list of regions does. */
extern const struct language languages[];
