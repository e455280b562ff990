/* JSON as text: the strict validator that stands before cJSON, a cursor over validated text, and string quoting.
 *
 * cJSON cuts a string at \u0000, keeps both of a repeated key, accepts invalid UTF-8 and trailing text, and reprints
 * large numbers wrongly. So nothing reaches it unvalidated, and what must be hashed or echoed is kept as raw text. */
#pragma once

#include "core/base/buf.h"

enum { JSON_MAX_DEPTH = 64 };
#define JSON_MAX_BYTES MIB(64)
#define JSON_MAX_VALUES ((size_t)2000000)

/* Accepts exactly one RFC 8259 value in UTF-8, with no NUL, lone surrogate or repeated key, within the limits above.
 * An error reads "line L, column C: cause". */
MUST_USE bool json_validate(struct view text, struct error *err);

/* Everything below takes validated text, or a value within it. Values are lent, without surrounding blanks. */

struct json_cursor {
    struct view rest;
    bool object;
};

/* Over the members of an object or the items of an array. Any other value has none. */
struct json_cursor json_cursor_of(struct view value);
/* `key`, unless NULL, receives a member's name as a raw string, quotes included. */
bool json_cursor_next(struct json_cursor *cursor, struct view *key, struct view *value);
/* Appends the decoded content of a raw string. False if `value` is no string. */
bool json_unquote(struct buf *out, struct view value);

/* Appends `text` as a JSON string. Bad bytes and NUL become U+FFFD, and hidden characters are escaped, so that the
 * result is valid for any reader and harmless on a terminal. */
void json_quote(struct buf *out, struct view text);
