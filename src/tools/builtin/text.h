/* A file's text as the model sees it, and the way back to the bytes that the person saved. */
#pragma once

#include "core/base/encoding.h"

enum text_encoding {
    TEXT_UNICODE,
    TEXT_LEGACY, /* not valid Unicode. Which encoding it is stays unknown */
    TEXT_OPAQUE, /* it has a NUL or an ISO 2022 escape, so even a byte below 128 may be half of a character */
};

struct text {
    struct buf content; /* without the byte order mark; UTF-16 is converted, and any other byte is as saved */
    enum text_encoding encoding;
    enum text_mark mark;
};

#define AUTO_TEXT CLEANUP(text_free)

void text_free(struct text *text);
/* Binary files and damaged UTF-16 are errors. `name` is for the message. */
MUST_USE bool text_decode(struct text *text, struct view bytes, const char *name, struct error *err);
/* Appends `content` with the mark and encoding of `original`. */
MUST_USE bool text_encode(struct buf *out, const struct text *original, struct view content, struct error *err);
/* `content` without a mark of its own, if `original` has one that text_encode will put back. */
struct view text_without_mark(const struct text *original, struct view content);

/* A file that is not Unicode may only be changed in ways that are harmless whichever encoding it has. */

/* Refuses `words` that an edit would match or add, unless they are ASCII or the file is Unicode. */
MUST_USE bool text_check_words(const struct text *text, struct view words, const char *name, struct error *err);
/* Refuses a match at `offset` in the content, if that could be the middle of a character. A line's start never is. */
MUST_USE bool text_check_match(const struct text *text, size_t offset, const char *name, struct error *err);
/* Refuses to replace all of a file that is not Unicode, since the model was never shown what would be lost. */
MUST_USE bool text_check_rewrite(const struct text *text, const char *name, struct error *err);

/* Appends "NUMBER<tab>line" as valid UTF-8. False if the line was too long, and its middle was left out. */
bool text_show_line(struct buf *out, uint64_t number, struct view line);
