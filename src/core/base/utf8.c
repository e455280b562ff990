#include "core/base/utf8.h"

enum { REPLACEMENT = 0xfffd };

static bool is_continuation(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

static size_t announced_length(char byte)
{
    unsigned char lead = (unsigned char)byte;
    if (lead < 0xc2 || lead > 0xf4)
        return 1;
    if (lead < 0xe0)
        return 2;
    return lead < 0xf0 ? 3 : 4;
}

size_t utf8_decode(struct view text, uint32_t *code)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    unsigned char lead = (unsigned char)text.data[0];
    size_t length = announced_length(text.data[0]);
    *code = lead < 0x80 ? lead : UTF8_INVALID;
    if (length == 1 || length > text.len)
        return 1;
    uint32_t value = lead & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if (!is_continuation(text.data[i]))
            return 1;
        value = value << 6 | ((unsigned char)text.data[i] & 0x3fU);
    }
    if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 1;
    *code = value;
    return length;
}

void utf8_append(struct buf *out, uint32_t code)
{
    static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
    unsigned more = (unsigned)(code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    buf_append_byte(out, (char)(leads[more] | code >> (6 * more)));
    while (more--)
        buf_append_byte(out, (char)(0x80 | (code >> (6 * more) & 0x3f)));
}

bool utf8_valid(struct view text)
{
    uint32_t code = 0;
    for (size_t at = 0; at < text.len && code != UTF8_INVALID;)
        at += (unsigned char)text.data[at] < 0x80 ? 1 : utf8_decode(view_from(text, at), &code);
    return code != UTF8_INVALID;
}

void utf8_repair(struct buf *out, struct view text)
{
    size_t kept = 0;
    for (size_t at = 0; at < text.len;) {
        uint32_t code = (unsigned char)text.data[at];
        size_t length = code < 0x80 ? 1 : utf8_decode(view_from(text, at), &code);
        if (code == UTF8_INVALID || code == 0) {
            buf_append(out, view_slice(text, kept, at));
            utf8_append(out, REPLACEMENT);
            kept = at + length;
        }
        at += length;
    }
    buf_append(out, view_from(text, kept));
}

size_t utf8_complete(struct view text)
{
    for (size_t back = 1; back <= 3 && back <= text.len; back++) {
        char byte = text.data[text.len - back];
        if (!is_continuation(byte))
            return announced_length(byte) > back ? text.len - back : text.len;
    }
    return text.len;
}

size_t utf8_floor(struct view text, size_t offset)
{
    if (offset >= text.len)
        return text.len;
    return is_continuation(text.data[offset]) ? utf8_complete(view_slice(text, 0, offset)) : offset;
}

bool utf8_in_ranges(uint32_t code, const struct code_range *ranges, size_t count)
{
    for (size_t i = 0; i < count && code >= ranges[i].first; i++)
        if (code <= ranges[i].last)
            return true;
    return false;
}

bool utf8_is_hidden(uint32_t code)
{
    static const struct code_range ranges[] = {
        {0x00, 0x1f},     {0x7f, 0x9f},       {0xad, 0xad},       {0x34f, 0x34f},     {0x61c, 0x61c},
        {0x115f, 0x1160}, {0x17b4, 0x17b5},   {0x180b, 0x180f},   {0x200b, 0x200f},   {0x2028, 0x202e},
        {0x2060, 0x206f}, {0x3164, 0x3164},   {0xfe00, 0xfe0f},   {0xfeff, 0xfeff},   {0xffa0, 0xffa0},
        {0xfff0, 0xfffb}, {0x1bca0, 0x1bca3}, {0x1d173, 0x1d17a}, {0xe0000, 0xe0fff},
    };
    return utf8_in_ranges(code, ranges, COUNT_OF(ranges));
}
