/* A file's text as the model sees it, and the way back to the bytes that the person saved. */
#pragma once

#include "core/base/buf.h"

enum text_encoding { TEXT_UTF8, TEXT_LEGACY, TEXT_UTF16_LITTLE, TEXT_UTF16_BIG };

struct text {
    struct buf content; /* without the byte order mark; UTF-16 is converted, and any other byte is as saved */
    enum text_encoding encoding;
    bool marked; /* it had a byte order mark */
};

#define AUTO_TEXT CLEANUP(text_free)

void text_free(struct text *text);
/* Binary files and damaged UTF-16 are errors. `name` is for the message. */
MUST_USE bool text_decode(struct text *text, struct view bytes, const char *name, struct error *err);
/* Appends `content` with the mark and encoding of `original`. */
void text_encode(struct buf *out, const struct text *original, struct view content);
/* Refuses to put non-ASCII text in a file whose encoding is unknown, where it would be garbled. */
MUST_USE bool text_accepts(const struct text *text, struct view addition, const char *name, struct error *err);

/* Appends `text` with each CRLF as LF. */
void text_normalise(struct buf *out, struct view text);
/* The end of the line in which `offset` lies, or of the one before it if that has none; LF in a file without any. */
struct view text_line_end_near(struct view content, size_t offset);
/* Appends `new_text`, which is normalised, in place of `old_text`, which is as saved. Lines that stay keep their ends,
 * and the others take a neighbour's: `line_end` where there is none. */
void text_splice(struct buf *out, struct view old_text, struct view new_text, struct view line_end);

/* Appends "NUMBER<tab>line" as valid UTF-8. False if the line was too long, and its middle was left out. */
bool text_show_line(struct buf *out, uint64_t number, struct view line);
