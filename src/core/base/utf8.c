#include "core/base/utf8.h"

enum { REPLACEMENT = 0xfffd, NON_JOINER = 0x200c, JOINER = 0x200d, KEYCAP = 0x20e3 };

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

struct code_range {
    uint32_t first, last;
};

/* `ranges` are in rising order. */
static bool in_ranges(uint32_t code, const struct code_range *ranges, size_t count)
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
    return in_ranges(code, ranges, COUNT_OF(ranges));
}

bool utf8_is_pictograph(uint32_t code)
{
    static const struct code_range ranges[] = {
        {0xa9, 0xa9},     {0xae, 0xae},     {0x203c, 0x203c}, {0x2049, 0x2049},   {0x2122, 0x2122}, {0x2139, 0x2139},
        {0x2194, 0x21aa}, {0x231a, 0x23fa}, {0x24c2, 0x24c2}, {0x25aa, 0x27bf},   {0x2934, 0x2935}, {0x2b05, 0x2b55},
        {0x3030, 0x3030}, {0x303d, 0x303d}, {0x3297, 0x3299}, {0x1f000, 0x1faff},
    };
    return in_ranges(code, ranges, COUNT_OF(ranges));
}

/* Arabic, the scripts of India and their neighbours, whose spelling uses the two joiners. */
static bool is_of_joining_script(uint32_t code)
{
    static const struct code_range ranges[] = {
        {0x620, 0xdff}, {0x1000, 0x109f}, {0x1780, 0x17b3}, {0x17b6, 0x17ff}, {0x1820, 0x18af}};
    return in_ranges(code, ranges, COUNT_OF(ranges));
}

/* These look like a space or like nothing, but a shell or a compiler takes them for part of a word. */
static bool passes_for_space(uint32_t code)
{
    static const struct code_range ranges[] = {
        {0xa0, 0xa0},     {0x1680, 0x1680}, {0x2000, 0x200a}, {0x202f, 0x202f},   {0x205f, 0x205f},
        {0x2800, 0x2800}, {0x3000, 0x3000}, {0xfffc, 0xfffc}, {0x16fe4, 0x16fe4}, {0x1d159, 0x1d159},
    };
    return in_ranges(code, ranges, COUNT_OF(ranges));
}

static bool is_selector(uint32_t code)
{
    return code == 0xfe0e || code == 0xfe0f;
}

/* Whether a hidden character changes how its neighbours look. `previous` is the last one that was kept, or 0. */
static bool shapes_neighbours(uint32_t previous, uint32_t code, struct view following)
{
    uint32_t next = 0;
    if (following.len)
        utf8_decode(following, &next);
    bool key = (previous >= '0' && previous <= '9') || previous == '#' || previous == '*';
    if (is_selector(code))
        return utf8_is_pictograph(previous) || (key && next == KEYCAP);
    if (code == JOINER && (utf8_is_pictograph(previous) || is_selector(previous)))
        return utf8_is_pictograph(next);
    return (code == JOINER || code == NON_JOINER) && is_of_joining_script(previous);
}

static bool needs_escape(uint32_t previous, uint32_t code, struct view following, enum escape_mode mode)
{
    if (code >= 0x20 && code < 0x7f)
        return false;
    if (code == UTF8_INVALID)
        return true;
    if (mode == ESCAPE_EXACT)
        return utf8_is_hidden(code) || passes_for_space(code);
    bool layout = mode == ESCAPE_TEXT && (code == '\n' || code == '\t');
    return !layout && utf8_is_hidden(code) && !shapes_neighbours(previous, code, following);
}

void utf8_escape(struct buf *out, struct view text, enum escape_mode mode)
{
    uint32_t previous = 0;
    size_t kept = 0;
    for (size_t at = 0; at < text.len;) {
        uint32_t code = (unsigned char)text.data[at];
        size_t length = code < 0x80 ? 1 : utf8_decode(view_from(text, at), &code);
        if (needs_escape(previous, code, (struct view){text.data + at + length, text.len - at - length}, mode)) {
            buf_append(out, view_slice(text, kept, at));
            if (length == 1)
                buf_format(out, "\\x%02x", (unsigned char)text.data[at]);
            else
                buf_format(out, "\\u{%x}", code);
            kept = at + length;
            code = 0;
        }
        previous = code;
        at += length;
    }
    buf_append(out, view_from(text, kept));
}
