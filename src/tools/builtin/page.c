#include "tools/builtin/page.h"

#include "core/base/encoding.h"
#include "core/base/utf8.h"
#include "tools/builtin/html.h"

#include <string.h>

enum { SNIFFED = 1024, MAX_LABEL = 40 };

static void append_lower(struct buf *out, struct view text)
{
    for (size_t i = 0; i < text.len && i < SNIFFED; i++)
        buf_append_byte(out, ascii_lower(text.data[i]));
}

static struct view find_charset(struct view text, struct view key)
{
    size_t at = view_find(text, key);
    if (at == NOT_FOUND)
        return VIEW("");
    text = view_from(text, at + key.len);
    if (view_starts(text, "\"") || view_starts(text, "'"))
        text = view_from(text, 1);
    size_t len = 0;
    while (len < text.len && len < MAX_LABEL && text.data[len] > ' ' && !strchr("\"';/>", text.data[len]))
        len++;
    return view_slice(text, 0, len);
}

/* As in browsers, Latin-1 and ASCII mean Windows-1252. */
static bool is_western(struct view charset)
{
    static const char *const labels[] = {"iso-8859-1", "latin1", "latin-1", "windows-1252", "cp1252", "us-ascii"};
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        if (view_is(charset, labels[i]))
            return true;
    return false;
}

static bool page_decode(struct buf *out, struct view bytes, struct view charset, struct error *err)
{
    if (encoding_is_utf16(bytes))
        return encoding_to_utf8(out, bytes, err);
    if (view_find_byte(bytes, '\0') != NOT_FOUND)
        return error_set(err, ERROR_INVALID, "the page is binary data, or UTF-16 without a byte order mark");
    if (encoding_mark(bytes) == MARK_UTF8)
        utf8_repair(out, encoding_unmarked(bytes));
    else if (!charset.len || view_is(charset, "utf-8") || view_is(charset, "utf8"))
        utf8_repair(out, bytes);
    else if (is_western(charset))
        for (size_t i = 0; i < bytes.len; i++)
            utf8_append(out, html_western_code((unsigned char)bytes.data[i]));
    else
        return error_set(err, ERROR_INVALID, "the page is in %.*s; only UTF-8, UTF-16 and Windows-1252 can be read",
                         VIEW_ARGS(charset));
    return true;
}

static bool is_textual(struct view media)
{
    static const char *const endings[] = {"json", "xml", "javascript", "yaml", "toml", "/x-sh", "/octet-stream"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (view_ends(media, endings[i]))
            return true;
    return !media.len || view_starts(media, "text/");
}

bool page_to_text(struct buf *out, struct view bytes, struct view type, const struct url *url, struct error *err)
{
    AUTO_BUF struct buf header = {0};
    AUTO_BUF struct buf start = {0};
    append_lower(&header, type);
    append_lower(&start, view_trim(bytes));
    struct view media = view_trim(view_slice(buf_view(&header), 0, view_find_byte(buf_view(&header), ';')));
    if (!is_textual(media))
        return error_set(err, ERROR_INVALID, "the page is %.*s, not text", VIEW_ARGS(media));
    bool html = view_is(media, "text/html") || view_is(media, "application/xhtml+xml") ||
                (!media.len && view_starts(buf_view(&start), "<"));
    struct view charset = find_charset(buf_view(&header), VIEW("charset="));
    if (!charset.len && view_starts(buf_view(&start), "<?xml"))
        charset =
            find_charset(view_slice(buf_view(&start), 0, view_find_byte(buf_view(&start), '>')), VIEW("encoding="));
    if (html && !charset.len)
        charset = find_charset(buf_view(&start), VIEW("charset="));
    AUTO_BUF struct buf text = {0};
    if (!page_decode(html ? &text : out, bytes, charset, err))
        return false;
    if (html)
        html_to_text(out, buf_view(&text), url);
    return true;
}
