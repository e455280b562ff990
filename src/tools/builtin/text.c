#include "tools/builtin/text.h"

#include "core/base/encoding.h"
#include "core/base/excerpt.h"
#include "core/base/utf8.h"

#include <inttypes.h>

enum { MAX_LINE_BYTES = 4000, SNIFFED_BYTES = 8000, BYTE_ORDER_MARK = 0xfeff };

void text_free(struct text *text)
{
    buf_free(&text->content);
}

static enum text_encoding encoding_of_bytes(struct view bytes)
{
    /* ISO 2022 is valid UTF-8. These escapes switch it to a two-byte set, to katakana and to Japanese ASCII. */
    const struct view signs[] = {VIEW("\0"), VIEW("\x1b$"), VIEW("\x1b(I"), VIEW("\x1b(J")};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (view_find(bytes, signs[i]) != NOT_FOUND)
            return TEXT_OPAQUE;
    return utf8_valid(bytes) ? TEXT_UTF8 : TEXT_LEGACY;
}

bool text_decode(struct text *text, struct view bytes, const char *name, struct error *err)
{
    if (encoding_is_utf16(bytes)) {
        text->marked = true;
        text->encoding = view_starts(bytes, "\xfe\xff") ? TEXT_UTF16_BIG : TEXT_UTF16_LITTLE;
        if (!encoding_to_utf8(&text->content, bytes, err))
            return error_prefix(err, "%s", name);
        if (view_find_byte(buf_view(&text->content), '\0') != NOT_FOUND)
            return error_set(err, ERROR_INVALID, "%s is a binary file; use shell for it (file, xxd, strings)", name);
        return true;
    }
    if (view_find_byte(view_slice(bytes, 0, SNIFFED_BYTES), '\0') != NOT_FOUND)
        return error_set(
            err, ERROR_INVALID,
            "%s is a binary file, or UTF-16 without a byte order mark; use shell for it (file, xxd, iconv)", name);
    text->marked = view_starts(bytes, "\xef\xbb\xbf");
    text->encoding = encoding_of_bytes(bytes);
    buf_append(&text->content, view_from(bytes, text->marked ? 3 : 0));
    return true;
}

static void append_unit(struct buf *out, uint32_t unit, enum text_encoding encoding)
{
    buf_append_byte(out, (char)(encoding == TEXT_UTF16_BIG ? unit >> 8 : unit));
    buf_append_byte(out, (char)(encoding == TEXT_UTF16_BIG ? unit : unit >> 8));
}

void text_encode(struct buf *out, const struct text *original, struct view content)
{
    if (original->encoding != TEXT_UTF16_LITTLE && original->encoding != TEXT_UTF16_BIG) {
        if (original->marked)
            utf8_append(out, BYTE_ORDER_MARK);
        buf_append(out, content);
        return;
    }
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

static bool is_ascii(struct view text)
{
    for (size_t i = 0; i < text.len; i++)
        if ((unsigned char)text.data[i] >= 0x80)
            return false;
    return true;
}

static bool refuse_opaque(const char *name, struct error *err)
{
    return error_set(err, ERROR_INVALID,
                     "%s holds NUL bytes or ISO 2022 escapes, so any change could garble it. Change it with shell, in "
                     "its own encoding (file, iconv)",
                     name);
}

bool text_check_words(const struct text *text, struct view words, const char *name, struct error *err)
{
    if (text->encoding == TEXT_OPAQUE)
        return refuse_opaque(name, err);
    return text->encoding != TEXT_LEGACY || is_ascii(words) ||
           error_set(err, ERROR_INVALID,
                     "%s is not UTF-8, so only ASCII text can be matched or added in it. Use edit_file on its ASCII "
                     "parts, or change it with shell, in its own encoding (file, iconv)",
                     name);
}

bool text_check_match(const struct text *text, size_t offset, const char *name, struct error *err)
{
    /* GBK, Big5, Shift-JIS and their kin may end a character with a byte such as that of a backslash, and GB18030 has
     * digits within one. None of them uses a byte below that of '0'. */
    struct view content = buf_view(&text->content);
    if (text->encoding != TEXT_LEGACY || !offset || (unsigned char)content.data[offset - 1] < 0x80 ||
        (unsigned char)content.data[offset] < '0')
        return true;
    return error_set(err, ERROR_INVALID,
                     "%s is not UTF-8, and the match at line %zu comes straight after a non-ASCII byte, so it may "
                     "begin with half of a character. Nothing was changed; give old_text that does not match there",
                     name, 1 + view_count_byte(view_slice(content, 0, offset), '\n'));
}

bool text_check_rewrite(const struct text *text, const char *name, struct error *err)
{
    if (text->encoding == TEXT_OPAQUE)
        return refuse_opaque(name, err);
    return text->encoding != TEXT_LEGACY ||
           error_set(err, ERROR_INVALID,
                     "%s is not UTF-8, so rewriting it would lose the characters that you were shown as U+FFFD. Use "
                     "edit_file on its ASCII parts, or change it with shell, in its own encoding (file, iconv)",
                     name);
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
