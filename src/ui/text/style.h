/* How text looks, said by meaning. A theme maps each tone to colours; nothing here knows a terminal. */
#pragma once

#include "core/base/memory.h"

/* The second column is the tone's name in a theme. */
#define TONES(X)                                                                                                       \
    X(TONE_PLAIN, "plain")                                                                                             \
    X(TONE_MUTED, "muted")                                                                                             \
    X(TONE_ACCENT, "accent")                                                                                           \
    X(TONE_GOOD, "good")                                                                                               \
    X(TONE_WARNING, "warning")                                                                                         \
    X(TONE_DANGER, "danger")                                                                                           \
    X(TONE_BORDER, "border")                                                                                           \
    X(TONE_FOCUS, "focus")                                                                                             \
    X(TONE_TITLE, "title")                                                                                             \
    X(TONE_USER, "user")                                                                                               \
    X(TONE_ESCAPE, "escape") /* a character that was made visible */                                                   \
    X(TONE_HEADING, "heading")                                                                                         \
    X(TONE_CODE, "code")                                                                                               \
    X(TONE_LINK, "link")                                                                                               \
    X(TONE_QUOTE, "quote")                                                                                             \
    X(TONE_KEYWORD, "keyword")                                                                                         \
    X(TONE_TYPE, "type")                                                                                               \
    X(TONE_FUNCTION, "function")                                                                                       \
    X(TONE_STRING, "string")                                                                                           \
    X(TONE_NUMBER, "number")                                                                                           \
    X(TONE_COMMENT, "comment")                                                                                         \
    X(TONE_MATCH, "match")                                                                                             \
    X(TONE_ADDED, "added")                                                                                             \
    X(TONE_REMOVED, "removed")                                                                                         \
    X(TONE_HUNK, "hunk")

enum tone {
#define X(symbol, name) symbol,
    TONES(X)
#undef X
        TONE_COUNT
};

enum emphasis {
    EMPHASIS_BOLD = 1 << 0,
    EMPHASIS_DIM = 1 << 1,
    EMPHASIS_ITALIC = 1 << 2,
    EMPHASIS_UNDERLINE = 1 << 3,
    EMPHASIS_REVERSE = 1 << 4,
    EMPHASIS_STRIKE = 1 << 5,
};

/* The zero value is plain text. */
struct style {
    uint8_t tone;     /* enum tone */
    uint8_t emphasis; /* enum emphasis, added to the tone's own */
    uint16_t colour;  /* only a command's output sets it: 1 + an index into the 256 colours, in place of the tone's */
};

#define STYLE(tone_) ((struct style){.tone = (uint8_t)(tone_)})
#define STYLE_WITH(tone_, emphasis_) ((struct style){.tone = (tone_), .emphasis = (emphasis_)})

/* Indexed by tone; ends with NULL. */
extern const char *const tone_names[];

static inline bool style_equal(struct style left, struct style right)
{
    return left.tone == right.tone && left.emphasis == right.emphasis && left.colour == right.colour;
}
