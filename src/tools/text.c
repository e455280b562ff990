#include "tools/text.h"

#include "core/base/encoding.h"
#include "core/base/excerpt.h"
#include "core/base/utf8.h"

#include <inttypes.h>

enum { MAX_LINE_BYTES = 4000, SNIFFED_BYTES = 8000, BYTE_ORDER_MARK = 0xfeff };

void text_free(struct text *text)
{
    buf_free(&text->content);
}

/* A UTF-8 file may have a stray byte, and a legacy one a chance sequence that is valid, so the majority decides. */
static bool is_legacy(struct view bytes)
{
    size_t valid = 0;
    size_t invalid = 0;
    for (size_t at = 0, length = 0; at < bytes.len; at += length) {
        uint32_t code = 0;
        length = utf8_decode(view_from(bytes, at), &code);
        valid += length > 1;
        invalid += code == UTF8_INVALID;
    }
    return invalid > valid;
}

bool text_decode(struct text *text, struct view bytes, const char *name, struct error *err)
{
    if (encoding_is_utf16(bytes)) {
        text->marked = view_starts(bytes, "\xff\xfe") || view_starts(bytes, "\xfe\xff");
        text->encoding = bytes.data[0] == '\xfe' || !bytes.data[0] ? TEXT_UTF16_BIG : TEXT_UTF16_LITTLE;
        if (!encoding_to_utf8(&text->content, bytes, err))
            return error_prefix(err, "%s", name);
    } else {
        text->marked = view_starts(bytes, "\xef\xbb\xbf");
        text->encoding = is_legacy(bytes) ? TEXT_LEGACY : TEXT_UTF8;
        buf_append(&text->content, view_from(bytes, text->marked ? 3 : 0));
    }
    if (view_find_byte(view_slice(buf_view(&text->content), 0, SNIFFED_BYTES), 0) != NOT_FOUND)
        return error_set(err, ERROR_INVALID, "%s is a binary file; use shell for it (file, xxd, strings)", name);
    return true;
}

static void append_unit(struct buf *out, uint32_t unit, enum text_encoding encoding)
{
    buf_append_byte(out, (char)(encoding == TEXT_UTF16_BIG ? unit >> 8 : unit));
    buf_append_byte(out, (char)(encoding == TEXT_UTF16_BIG ? unit : unit >> 8));
}

void text_encode(struct buf *out, const struct text *original, struct view content)
{
    if (original->encoding == TEXT_UTF8 || original->encoding == TEXT_LEGACY) {
        if (original->marked)
            utf8_append(out, BYTE_ORDER_MARK);
        buf_append(out, content);
        return;
    }
    if (original->marked)
        append_unit(out, BYTE_ORDER_MARK, original->encoding);
    while (content.len) {
        uint32_t code = 0;
        content = view_from(content, utf8_decode(content, &code));
        if (code >= 0x10000) {
            append_unit(out, 0xd800 + ((code - 0x10000) >> 10), original->encoding);
            code = 0xdc00 + (code & 0x3ff);
        }
        append_unit(out, code, original->encoding);
    }
}

bool text_accepts(const struct text *text, struct view addition, const char *name, struct error *err)
{
    for (size_t i = 0; text->encoding == TEXT_LEGACY && i < addition.len; i++)
        if ((unsigned char)addition.data[i] >= 0x80)
            return error_set(err, ERROR_INVALID,
                             "%s is not UTF-8, so non-ASCII text would be garbled in it. Use edit_file on its ASCII "
                             "parts, or convert it first (iconv)",
                             name);
    return true;
}

/* The first line, with its end. */
static struct view first_line(struct view text)
{
    size_t end = view_find_byte(text, '\n');
    return end == NOT_FOUND ? text : view_slice(text, 0, end + 1);
}

static struct view last_line(struct view text)
{
    size_t start = text.len ? text.len - 1 : 0;
    while (start && text.data[start - 1] != '\n')
        start--;
    return view_from(text, start);
}

static struct view end_of(struct view line)
{
    return view_from(line, line.len - view_ends(line, "\n") - view_ends(line, "\r\n"));
}

static struct view without_end(struct view line)
{
    return view_slice(line, 0, line.len - end_of(line).len);
}

static bool same_line(struct view left, struct view right)
{
    return left.len && view_equal(without_end(left), without_end(right)) && !end_of(left).len == !end_of(right).len;
}

/* Where `old_text` has a line at the same position, its end is taken. */
static void append_lines(struct buf *out, struct view old_text, struct view new_text, struct view line_end)
{
    while (new_text.len) {
        struct view line = first_line(new_text);
        struct view replaced = first_line(old_text);
        if (end_of(replaced).len)
            line_end = end_of(replaced);
        buf_append(out, without_end(line));
        if (end_of(line).len)
            buf_append(out, line_end);
        new_text = view_from(new_text, line.len);
        old_text = view_from(old_text, replaced.len);
    }
}

void text_normalise(struct buf *out, struct view text)
{
    append_lines(out, VIEW(""), text, VIEW("\n"));
}

struct view text_line_end_near(struct view content, size_t offset)
{
    size_t end = offset + first_line(view_from(content, offset)).len;
    while (end && content.data[end - 1] != '\n')
        end--;
    return end ? end_of(view_slice(content, 0, end)) : VIEW("\n");
}

void text_splice(struct buf *out, struct view old_text, struct view new_text, struct view line_end)
{
    while (same_line(first_line(old_text), first_line(new_text))) {
        struct view line = first_line(old_text);
        buf_append(out, line);
        if (end_of(line).len)
            line_end = end_of(line);
        old_text = view_from(old_text, line.len);
        new_text = view_from(new_text, first_line(new_text).len);
    }
    struct view rest = old_text;
    while (same_line(last_line(old_text), last_line(new_text))) {
        old_text.len -= last_line(old_text).len;
        new_text.len -= last_line(new_text).len;
    }
    append_lines(out, old_text, new_text, line_end);
    buf_append(out, view_from(rest, old_text.len));
}

bool text_show_line(struct buf *out, uint64_t number, struct view line)
{
    line.len -= view_ends(line, "\r");
    AUTO_EXCERPT struct excerpt excerpt = {.cap = MAX_LINE_BYTES};
    AUTO_BUF struct buf shown = {0};
    excerpt_add(&excerpt, line);
    excerpt_write(&shown, &excerpt);
    buf_format(out, "%" PRIu64 "\t", number);
    /* The excerpt puts its mark on a line of its own, which here would pass for a line of the file. */
    struct view rest = buf_view(&shown);
    struct view piece;
    while (view_split(&rest, '\n', &piece))
        utf8_repair(out, piece);
    buf_append_byte(out, '\n');
    return line.len <= MAX_LINE_BYTES;
}
