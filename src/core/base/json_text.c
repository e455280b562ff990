#include "core/base/json_text.h"

#include "core/base/hex.h"
#include "core/base/json_escape.h"
#include "core/base/utf8.h"

#include <string.h>

static const struct view escape_letters = {"\"\\/bfnrt", 8};
static const struct view escape_bytes = {"\"\\/\b\f\n\r\t", 8};

static bool decode_unit(struct view text, uint32_t *unit)
{
    if (text.len < 6 || !view_starts(text, "\\u"))
        return false;
    *unit = 0;
    for (size_t i = 2; i < 6; i++) {
        int digit = hex_digit(text.data[i]);
        if (digit < 0)
            return false;
        *unit = *unit << 4 | (uint32_t)digit;
    }
    return true;
}

size_t json_escape_decode(struct view text, uint32_t *code)
{
    size_t letter = text.len > 1 ? view_find_byte(escape_letters, text.data[1]) : NOT_FOUND;
    if (letter != NOT_FOUND) {
        *code = (uint32_t)escape_bytes.data[letter];
        return 2;
    }
    if (!decode_unit(text, code))
        return 0;
    if (*code < 0xd800 || *code > 0xdfff)
        return 6;
    uint32_t low = 0;
    if (*code > 0xdbff || !decode_unit(view_from(text, 6), &low) || low < 0xdc00 || low > 0xdfff) {
        *code = UTF8_INVALID;
        return 6;
    }
    *code = 0x10000 + ((*code - 0xd800) << 10) + (low - 0xdc00);
    return 12;
}

/* `at` is the opening quote. A later quote closes the string unless an odd number of backslashes precedes it. */
static size_t string_end(struct view text, size_t at)
{
    for (const char *quote; (quote = memchr(text.data + at + 1, '"', text.len - at - 1));) {
        size_t backslashes = 0;
        at = (size_t)(quote - text.data);
        while (text.data[at - backslashes - 1] == '\\')
            backslashes++;
        if (backslashes % 2 == 0)
            return at + 1;
    }
    return text.len;
}

/* Moves the text before the next comma, colon or closer that is outside any string or container out of `rest`. */
static struct view take_value(struct view *rest)
{
    size_t depth = 0;
    size_t at = 0;
    while (at < rest->len) {
        char byte = rest->data[at];
        bool closer = byte == '}' || byte == ']';
        if (depth == 0 && (closer || byte == ',' || byte == ':'))
            break;
        depth = depth + (byte == '{' || byte == '[') - closer;
        at = byte == '"' ? string_end(*rest, at) : at + 1;
    }
    struct view value = view_trim(view_slice(*rest, 0, at));
    *rest = view_from(*rest, at + 1);
    return value;
}

struct json_cursor json_cursor_of(struct view value)
{
    value = view_trim(value);
    bool object = view_starts(value, "{");
    if (!object && !view_starts(value, "["))
        return (struct json_cursor){0};
    return (struct json_cursor){.rest = view_from(value, 1), .object = object};
}

bool json_cursor_next(struct json_cursor *cursor, struct view *key, struct view *value)
{
    struct view name = cursor->object ? take_value(&cursor->rest) : VIEW("");
    if (key)
        *key = name;
    *value = take_value(&cursor->rest);
    return value->len > 0;
}

bool json_unquote(struct buf *out, struct view value)
{
    if (value.len < 2 || value.data[0] != '"')
        return false;
    struct view rest = view_slice(value, 1, value.len - 1);
    for (size_t at; (at = view_find_byte(rest, '\\')) != NOT_FOUND;) {
        uint32_t code = 0;
        size_t length = json_escape_decode(view_from(rest, at), &code);
        if (length == 0 || code == UTF8_INVALID)
            return false;
        buf_append(out, view_slice(rest, 0, at));
        utf8_append(out, code);
        rest = view_from(rest, at + length);
    }
    buf_append(out, rest);
    return true;
}

static void append_escape(struct buf *out, uint32_t code)
{
    size_t letter = code < 0x80 ? view_find_byte(escape_bytes, (char)code) : NOT_FOUND;
    if (code == 0 || code == UTF8_INVALID) {
        buf_append_string(out, "\xef\xbf\xbd");
    } else if (letter != NOT_FOUND) {
        buf_append_byte(out, '\\');
        buf_append_byte(out, escape_letters.data[letter]);
    } else if (code < 0x10000) {
        buf_format(out, "\\u%04x", code);
    } else {
        buf_format(out, "\\u%04x\\u%04x", 0xd800 + ((code - 0x10000) >> 10), 0xdc00 + (code & 0x3ff));
    }
}

void json_quote(struct buf *out, struct view text)
{
    size_t kept = 0;
    buf_append_byte(out, '"');
    for (size_t at = 0; at < text.len;) {
        uint32_t code = (unsigned char)text.data[at];
        if (code >= 0x20 && code < 0x7f && code != '"' && code != '\\') {
            at++;
            continue;
        }
        size_t length = utf8_decode(view_from(text, at), &code);
        if (length == 1 || utf8_is_hidden(code)) {
            buf_append(out, view_slice(text, kept, at));
            append_escape(out, code);
            kept = at + length;
        }
        at += length;
    }
    buf_append(out, view_from(text, kept));
    buf_append_byte(out, '"');
}
