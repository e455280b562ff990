#include "core/base/encoding.h"

#include "core/base/utf8.h"

#include <string.h>

static const char base64_digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

bool encoding_is_utf16(struct view bytes)
{
    return view_starts(bytes, "\xff\xfe") || view_starts(bytes, "\xfe\xff");
}

static uint32_t unit_at(struct view bytes, size_t at, bool big_endian)
{
    uint32_t first = (unsigned char)bytes.data[at];
    uint32_t second = (unsigned char)bytes.data[at + 1];
    return big_endian ? first << 8 | second : second << 8 | first;
}

/* iconv cannot do this in a confined process, since glibc loads its UTF-16 converter from a file. */
static bool from_utf16(struct buf *out, struct view bytes, bool big_endian, struct error *err)
{
    if (bytes.len % 2)
        return error_set(err, ERROR_INVALID, "the file is UTF-16 but ends in half a character; save it as UTF-8");
    for (size_t at = unit_at(bytes, 0, big_endian) == 0xfeff ? 2 : 0; at < bytes.len; at += 2) {
        uint32_t code = unit_at(bytes, at, big_endian);
        if (code >= 0xd800 && code <= 0xdfff) {
            at += 2;
            uint32_t low = at < bytes.len ? unit_at(bytes, at, big_endian) : 0;
            if (code > 0xdbff || low < 0xdc00 || low > 0xdfff)
                return error_set(err, ERROR_INVALID, "the file is damaged UTF-16; save it as UTF-8");
            code = 0x10000 + ((code - 0xd800) << 10) + (low - 0xdc00);
        }
        utf8_append(out, code);
    }
    return true;
}

bool encoding_to_utf8(struct buf *out, struct view bytes, struct error *err)
{
    struct view start = view_slice(bytes, 0, 4);
    if (view_equal(start, VIEW("\xff\xfe\0\0")) || view_equal(start, VIEW("\0\0\xfe\xff")))
        return error_set(err, ERROR_INVALID, "the file is UTF-32; save it as UTF-8");
    if (encoding_is_utf16(bytes))
        return from_utf16(out, bytes, view_starts(bytes, "\xfe\xff"), err);
    if (view_find_byte(bytes, '\0') != NOT_FOUND)
        return error_set(err, ERROR_INVALID,
                         "it holds NUL bytes (binary, or UTF-16 without a byte order mark?); save it as UTF-8");
    while (view_starts(bytes, "\xef\xbb\xbf"))
        bytes = view_from(bytes, 3);
    struct view rest = bytes;
    struct view line;
    for (size_t number = 1; view_split(&rest, '\n', &line); number++)
        if (!utf8_valid(line))
            return error_set(err, ERROR_INVALID,
                             "line %zu: not UTF-8 (a legacy encoding such as Windows-1252?); save the file as UTF-8",
                             number);
    buf_append(out, bytes);
    return true;
}

bool encoding_settings_to_utf8(struct buf *out, struct view bytes, struct error *err)
{
    if (view_count_byte(view_slice(bytes, 0, 2), '\0') != 1)
        return encoding_to_utf8(out, bytes, err);
    AUTO_BUF struct buf text = {0};
    return from_utf16(&text, bytes, !bytes.data[0], err) && encoding_to_utf8(out, buf_view(&text), err);
}

void encoding_hex(struct buf *out, struct view bytes)
{
    for (size_t i = 0; i < bytes.len; i++) {
        buf_append_byte(out, "0123456789abcdef"[(unsigned char)bytes.data[i] >> 4]);
        buf_append_byte(out, "0123456789abcdef"[bytes.data[i] & 0xf]);
    }
}

int encoding_hex_digit(char digit)
{
    digit = ascii_lower(digit);
    if (digit >= '0' && digit <= '9')
        return digit - '0';
    return digit >= 'a' && digit <= 'f' ? digit - 'a' + 10 : -1;
}

void encoding_base64(struct buf *out, struct view bytes)
{
    for (size_t at = 0; at < bytes.len; at += 3) {
        size_t count = size_min(3, bytes.len - at);
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (i < count ? (unsigned char)bytes.data[at + i] : 0U);
        char *digits = buf_reserve(out, 4);
        for (size_t i = 0; i < 4; i++)
            digits[i] = (char)(i <= count ? base64_digits[group >> (18 - 6 * i) & 0x3f] : '=');
        buf_commit(out, 4);
    }
}

static int base64_value(char digit)
{
    if (digit == '-' || digit == '_')
        return digit == '-' ? 62 : 63;
    const char *found = memchr(base64_digits, digit, sizeof base64_digits - 1);
    return found ? (int)(found - base64_digits) : -1;
}

bool encoding_from_base64(struct buf *out, struct view text)
{
    for (int padding = 0; padding < 2 && view_ends(text, "="); padding++)
        text.len--;
    uint32_t bits = 0;
    unsigned held = 0;
    for (size_t i = 0; i < text.len; i++) {
        int value = base64_value(text.data[i]);
        if (value < 0)
            return false;
        bits = (bits & 0xff) << 6 | (uint32_t)value;
        held += 6;
        if (held >= 8) {
            held -= 8;
            buf_append_byte(out, (char)(bits >> held));
        }
    }
    return held < 6 && (bits & ((1U << held) - 1)) == 0;
}
