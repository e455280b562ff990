#include "core/base/escape.h"

enum { NON_JOINER = 0x200c, JOINER = 0x200d, KEYCAP = 0x20e3 };

bool utf8_is_pictograph(uint32_t code)
{
    static const struct code_range ranges[] = {
        {0xa9, 0xa9},     {0xae, 0xae},     {0x203c, 0x203c}, {0x2049, 0x2049},   {0x2122, 0x2122}, {0x2139, 0x2139},
        {0x2194, 0x21aa}, {0x231a, 0x23fa}, {0x24c2, 0x24c2}, {0x25aa, 0x27bf},   {0x2934, 0x2935}, {0x2b05, 0x2b55},
        {0x3030, 0x3030}, {0x303d, 0x303d}, {0x3297, 0x3299}, {0x1f000, 0x1faff},
    };
    return utf8_in_ranges(code, ranges, COUNT_OF(ranges));
}

/* Arabic, the scripts of India and their neighbours, whose spelling uses the two joiners. */
static bool escape_is_of_joining_script(uint32_t code)
{
    static const struct code_range ranges[] = {
        {0x620, 0xdff}, {0x1000, 0x109f}, {0x1780, 0x17b3}, {0x17b6, 0x17ff}, {0x1820, 0x18af}};
    return utf8_in_ranges(code, ranges, COUNT_OF(ranges));
}

/* These look like a space or like nothing, but a shell or a compiler takes them for part of a word. */
static bool escape_passes_for_space(uint32_t code)
{
    static const struct code_range ranges[] = {
        {0xa0, 0xa0},     {0x1680, 0x1680}, {0x2000, 0x200a}, {0x202f, 0x202f},   {0x205f, 0x205f},
        {0x2800, 0x2800}, {0x3000, 0x3000}, {0xfffc, 0xfffc}, {0x16fe4, 0x16fe4}, {0x1d159, 0x1d159},
    };
    return utf8_in_ranges(code, ranges, COUNT_OF(ranges));
}

static bool escape_is_selector(uint32_t code)
{
    return code == 0xfe0e || code == 0xfe0f;
}

/* Whether a hidden character changes how its neighbours look. `previous` is the last one that was kept, or 0. */
static bool escape_shapes_neighbours(uint32_t previous, uint32_t code, struct view following)
{
    uint32_t next = 0;
    if (following.len)
        utf8_decode(following, &next);
    bool key = (previous >= '0' && previous <= '9') || previous == '#' || previous == '*';
    if (escape_is_selector(code))
        return utf8_is_pictograph(previous) || (key && next == KEYCAP);
    if (code == JOINER && (utf8_is_pictograph(previous) || escape_is_selector(previous)))
        return utf8_is_pictograph(next);
    return (code == JOINER || code == NON_JOINER) && escape_is_of_joining_script(previous);
}

static bool escape_is_needed(uint32_t previous, uint32_t code, struct view following, enum escape_mode mode)
{
    if (code >= 0x20 && code < 0x7f)
        return false;
    if (code == UTF8_INVALID)
        return true;
    if (mode == ESCAPE_EXACT)
        return utf8_is_hidden(code) || escape_passes_for_space(code);
    bool layout = mode == ESCAPE_TEXT && (code == '\n' || code == '\t');
    return !layout && utf8_is_hidden(code) && !escape_shapes_neighbours(previous, code, following);
}

void utf8_escape(struct buf *out, struct view text, enum escape_mode mode)
{
    uint32_t previous = 0;
    size_t kept = 0;
    for (size_t at = 0; at < text.len;) {
        uint32_t code = (unsigned char)text.data[at];
        size_t length = code < 0x80 ? 1 : utf8_decode(view_from(text, at), &code);
        if (escape_is_needed(previous, code, (struct view){text.data + at + length, text.len - at - length}, mode)) {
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
