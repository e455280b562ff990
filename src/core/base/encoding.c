#include "core/base/encoding.h"

#include "core/base/utf8.h"

#include <errno.h>
#include <iconv.h>

static const struct {
    struct view bytes;
    const char *charset;
} marks[] = {
    [MARK_NONE] = {{"", 0}, NULL},
    [MARK_UTF8] = {{"\xef\xbb\xbf", 3}, NULL},
    [MARK_UTF16_LITTLE] = {{"\xff\xfe", 2}, "UTF-16LE"},
    [MARK_UTF16_BIG] = {{"\xfe\xff", 2}, "UTF-16BE"},
    [MARK_UTF32] = {{"", 0}, NULL},
};

enum text_mark encoding_mark(struct view bytes)
{
    struct view start = view_slice(bytes, 0, 4);
    if (view_equal(start, VIEW("\xff\xfe\0\0")) || view_equal(start, VIEW("\0\0\xfe\xff")))
        return MARK_UTF32;
    for (enum text_mark mark = MARK_UTF8; mark <= MARK_UTF16_BIG; mark++)
        if (view_starts(bytes, marks[mark].bytes.data))
            return mark;
    return MARK_NONE;
}

bool encoding_is_utf16(struct view bytes)
{
    return encoding_mark(bytes) >= MARK_UTF16_LITTLE;
}

struct view encoding_unmarked(struct view text)
{
    return encoding_mark(text) == MARK_UTF8 ? view_from(text, marks[MARK_UTF8].bytes.len) : text;
}

/* Each is opened once and kept. They hold no state between calls, since their byte order is fixed. */
static iconv_t encoding_converter(enum text_mark mark, bool decoding)
{
    static iconv_t converters[COUNT_OF(marks)][2];
    iconv_t *kept = &converters[mark][decoding];
    if (!*kept)
        *kept = decoding ? iconv_open("UTF-8", marks[mark].charset) : iconv_open(marks[mark].charset, "UTF-8");
    return *kept;
}

void encoding_prepare(void)
{
    for (enum text_mark mark = MARK_UTF16_LITTLE; mark <= MARK_UTF16_BIG; mark++) {
        encoding_converter(mark, true);
        encoding_converter(mark, false);
    }
}

/* Neither direction more than doubles the length. */
static bool encoding_convert(struct buf *out, struct view text, iconv_t converter, struct error *err)
{
    if ((intptr_t)converter == -1)
        return error_set(err, ERROR_INVALID, "this system's iconv cannot convert UTF-16; save the file as UTF-8");
    size_t room = 2 * text.len;
    char *to = buf_reserve(out, room);
    char *from = (char *)text.data;
    size_t left = text.len;
    bool converted = !left || iconv(converter, &from, &left, &to, &room) != (size_t)-1;
    bool cut_short = errno == EINVAL && text.len % 2;
    buf_commit(out, 2 * text.len - room);
    return converted || error_set(err, ERROR_INVALID, "the file is %s; save it as UTF-8",
                                  cut_short ? "UTF-16 but ends in half a character" : "damaged UTF-16");
}

bool encoding_from_utf8(struct buf *out, struct view text, enum text_mark mark, struct error *err)
{
    buf_append(out, marks[mark].bytes);
    if (marks[mark].charset)
        return encoding_convert(out, text, encoding_converter(mark, false), err);
    buf_append(out, text);
    return true;
}

bool encoding_to_utf8(struct buf *out, struct view bytes, struct error *err)
{
    enum text_mark mark = encoding_mark(bytes);
    if (mark == MARK_UTF32)
        return error_set(err, ERROR_INVALID, "the file is UTF-32; save it as UTF-8");
    if (marks[mark].charset)
        return encoding_convert(out, view_from(bytes, marks[mark].bytes.len), encoding_converter(mark, true), err);
    if (view_find_byte(bytes, '\0') != NOT_FOUND)
        return error_set(err, ERROR_INVALID,
                         "it holds NUL bytes (binary, or UTF-16 without a byte order mark?); save it as UTF-8");
    while (encoding_mark(bytes) == MARK_UTF8)
        bytes = encoding_unmarked(bytes);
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
