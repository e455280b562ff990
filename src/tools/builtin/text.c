#include "tools/builtin/text.h"

#include "core/base/excerpt.h"
#include "core/base/utf8.h"

#include <inttypes.h>

enum { MAX_LINE_BYTES = 4000, SNIFFED_BYTES = 8000 };

void text_free(struct text *text)
{
    buf_free(&text->content);
}

static enum text_encoding text_classify(struct view bytes)
{
    /* ISO 2022 is valid UTF-8. These escapes switch it to a two-byte set, to katakana and to Japanese ASCII. */
    const struct view signs[] = {VIEW("\0"), VIEW("\x1b$"), VIEW("\x1b(I"), VIEW("\x1b(J")};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (view_find(bytes, signs[i]) != NOT_FOUND)
            return TEXT_OPAQUE;
    return utf8_valid(bytes) ? TEXT_UNICODE : TEXT_LEGACY;
}

bool text_decode(struct text *text, struct view bytes, const char *name, struct error *err)
{
    text->mark = encoding_mark(bytes);
    if (encoding_is_utf16(bytes)) {
        text->encoding = TEXT_UNICODE;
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
    text->encoding = text_classify(bytes);
    buf_append(&text->content, encoding_unmarked(bytes));
    return true;
}

bool text_encode(struct buf *out, const struct text *original, struct view content, struct error *err)
{
    return encoding_from_utf8(out, content, original->mark, err);
}

struct view text_without_mark(const struct text *original, struct view content)
{
    return original->mark == MARK_NONE ? content : encoding_unmarked(content);
}

static bool text_is_ascii(struct view text)
{
    for (size_t i = 0; i < text.len; i++)
        if ((unsigned char)text.data[i] >= 0x80)
            return false;
    return true;
}

static bool text_refuse_opaque(const char *name, struct error *err)
{
    return error_set(err, ERROR_INVALID,
                     "%s holds NUL bytes or ISO 2022 escapes, so any change could garble it. Change it with shell, in "
                     "its own encoding (file, iconv)",
                     name);
}

bool text_check_words(const struct text *text, struct view words, const char *name, struct error *err)
{
    if (text->encoding == TEXT_OPAQUE)
        return text_refuse_opaque(name, err);
    return text->encoding != TEXT_LEGACY || text_is_ascii(words) ||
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
        return text_refuse_opaque(name, err);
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
