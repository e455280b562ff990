/* Text as people save it. A file is UTF-8 unless a byte order mark says otherwise: nothing is
 * guessed, and no other file looks at a mark. */
#pragma once

#include "core/base/buf.h"

enum text_mark { MARK_NONE, MARK_UTF8, MARK_UTF16_LITTLE, MARK_UTF16_BIG, MARK_UTF32 };

/* The byte order mark that `bytes` starts with. */
enum text_mark encoding_mark(struct view bytes);
/* True for the marks of UTF-16 and UTF-32, whose text cannot be read as bytes. */
bool encoding_is_utf16(struct view bytes);
/* `text` without UTF-8's mark, for a format whose bytes need not be valid UTF-8. */
struct view encoding_unmarked(struct view text);
/* Appends UTF-8, or UTF-16 with its byte order mark, as UTF-8 without a mark. Anything else is an error that names the
 * cause and the fix. Line ends stay. */
MUST_USE bool encoding_to_utf8(struct buf *out, struct view bytes, struct error *err);
/* The way back: appends `mark`, and then `text` in the encoding that it stands for. */
MUST_USE bool encoding_from_utf8(struct buf *out, struct view text, enum text_mark mark, struct error *err);
/* The C library may load a converter from a file, so confinement calls this first. */
void encoding_prepare(void);
