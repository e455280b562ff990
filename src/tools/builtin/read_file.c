#include "core/base/encoding.h"
#include "core/base/utf8.h"
#include "tools/builtin/builtin.h"
#include "tools/builtin/files.h"
#include "tools/builtin/line_ends.h"
#include "tools/builtin/text.h"

#include <inttypes.h>

enum { DEFAULT_LINES = 2000, PAGE_BYTES = 48 * 1024, TAIL_BYTES = 2000 };

struct page {
    uint64_t first;
    uint64_t limit;
    uint64_t next;      /* the line after the last one shown */
    uint64_t first_cut; /* the first line that was shown in part, or 0 */
    bool more;
};

/* `number` is that of the line with which `rest` begins. */
static void show_page(struct buf *out, struct page *page, struct view rest, uint64_t number)
{
    size_t start = out->len;
    struct view line;
    for (; number < page->first + page->limit && out->len - start < PAGE_BYTES && view_split(&rest, '\n', &line);
         number++)
        if (number >= page->first && !text_show_line(out, number, line) && !page->first_cut)
            page->first_cut = number;
    page->next = number;
    page->more = rest.len > 0;
}

static void show_tail(struct buf *out, struct view content)
{
    struct view tail = view_from(content, utf8_floor(content, content.len - size_min(content.len, TAIL_BYTES)));
    size_t partial = view_find_byte(tail, '\n');
    if (tail.len < content.len && partial != NOT_FOUND && partial + 1 < tail.len)
        tail = view_from(tail, partial + 1);
    AUTO_BUF struct buf normal = {0};
    line_ends_normalise(&normal, tail);
    buf_append_string(out, "[The file ends with:]\n");
    utf8_repair(out, buf_view(&normal));
}

/* Pages add up, as long as they leave no gap and the file stays the same. */
static void read_file_remember(const struct tool_context *context, const struct file *file, const struct page *page,
                               uint64_t total)
{
    const struct sighting *earlier = seen_find(context, file->name);
    struct sighting sighting = {.digest = file->digest};
    if (earlier && digest_equal(&earlier->digest, &file->digest))
        sighting = *earlier;
    uint64_t reached = (page->first_cut ? page->first_cut : page->next) - 1;
    if (page->first <= sighting.lines + 1 && reached > sighting.lines)
        sighting.lines = reached;
    sighting.whole |= sighting.lines >= total;
    seen_set(context, file->name, &sighting);
}

static bool show_whole(struct buf *out, const struct tool_context *context, const struct file *file, struct page *page,
                       struct error *err)
{
    AUTO_TEXT struct text text = {0};
    if (!text_decode(&text, file->bytes, file->name, err))
        return false;
    struct view content = buf_view(&text.content);
    uint64_t total = view_count_byte(content, '\n') + (content.len && !view_ends(content, "\n"));
    if (page->first > total && page->first > 1)
        return error_set(err, ERROR_INVALID, "offset %" PRIu64 " is past the end: %s has %" PRIu64 " lines",
                         page->first, file->name, total);
    show_page(out, page, content, 1);
    if (!total)
        buf_append_string(out, "[The file is empty.]\n");
    if (text.encoding == TEXT_LEGACY)
        buf_append_string(out, "[Bytes that are not UTF-8 show as U+FFFD, and other non-ASCII characters may be wrong "
                               "too. Only the ASCII parts of this file can be edited.]\n");
    if (text.encoding == TEXT_OPAQUE)
        buf_append_string(out, "[This file holds NUL bytes or ISO 2022 escapes, so the text shown may be wrong. Read "
                               "and change it with shell (file, iconv).]\n");
    if (page->more)
        buf_format(out, "[Lines %" PRIu64 "-%" PRIu64 " of %" PRIu64 ". Continue with offset %" PRIu64 ".]\n",
                   page->first, page->next - 1, total, page->next);
    read_file_remember(context, file, page, total);
    return true;
}

/* The gate sent a window and the file's tail. */
static bool show_window(struct buf *out, const struct file *file, struct page *page, struct error *err)
{
    size_t gap = (size_t)json_integer(file->reply.json, "gap_at", (int64_t)file->bytes.len);
    struct view window = view_slice(file->bytes, 0, gap);
    if (encoding_is_utf16(window))
        return error_set(err, ERROR_LIMIT, "%s is UTF-16 and too large to convert; use shell (iconv)", file->name);
    AUTO_TEXT struct text text = {0};
    if (!text_decode(&text, window, file->name, err))
        return false;
    /* The window stops anywhere, and half a line must not pass for a whole one. */
    struct view lines = buf_view(&text.content);
    while (lines.len && lines.data[lines.len - 1] != '\n')
        lines.len--;
    bool endless = !lines.len && text.content.len;
    if (endless)
        lines = view_slice(buf_view(&text.content), 0, utf8_complete(buf_view(&text.content)));
    show_page(out, page, lines, (uint64_t)json_integer(file->reply.json, "first_line", 1));
    if (page->next <= page->first)
        return error_set(err, ERROR_INVALID, "offset %" PRIu64 " is past the end of %s", page->first, file->name);
    buf_format(out, "[%sPart of a file of %" PRId64 " bytes. Any further lines start at offset %" PRIu64 ".]\n",
               endless ? "That line may go on. " : "", json_integer(file->reply.json, "size", 0), page->next);
    if (page->first == 1)
        show_tail(out, view_from(file->bytes, gap));
    return true;
}

static bool read_file_run(struct buf *out, const struct tool_context *context, const cJSON *arguments,
                          struct error *err)
{
    int64_t offset = json_integer(arguments, "offset", 0);
    int64_t limit = json_integer(arguments, "limit", 0);
    if (offset < 0 || limit < 0)
        return error_set(err, ERROR_INVALID, "offset and limit cannot be negative; lines count from 1");
    AUTO_FILE struct file file = {0};
    if (!file_fetch(&file, context, json_text(arguments, "path"), offset, err))
        return false;
    struct page page = {.first = offset ? (uint64_t)offset : 1, .limit = limit ? (uint64_t)limit : DEFAULT_LINES};
    return file.digest.hex[0] ? show_whole(out, context, &file, &page, err) : show_window(out, &file, &page, err);
}

static const struct parameter parameters[] = {
    {"path", PARAMETER_STRING, true, "Relative to the workspace root."},
    {"offset", PARAMETER_INTEGER, false, "The first line to show, from 1."},
    {"limit", PARAMETER_INTEGER, false, "The most lines to show. Default 2000."},
    {0},
};

const struct tool tool_read_file = {
    .name = "read_file",
    .description = "Read a text file. Each line is shown after its number and a tab, which are not part of the file.",
    .parameters = parameters,
    .run = read_file_run,
};
