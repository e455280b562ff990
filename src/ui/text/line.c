#include "ui/text/line.h"

#include "core/base/escape.h"
#include "core/base/utf8.h"
#include "ui/text/cells.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void line_free(struct line *line)
{
    buf_free(&line->text);
    free(line->spans);
    *line = (struct line){0};
}

/* Each span is measured by itself, so two are joined only where no cluster can form across the seam. */
static bool continues_span(const struct line *line, struct style style, struct view text)
{
    return line->span_count && style_equal(line->spans[line->span_count - 1].style, style) &&
           (unsigned char)text.data[0] < 0x80 && (unsigned char)line->text.data[line->text.len - 1] < 0x80;
}

static void add_safe(struct line *line, struct style style, struct view text, size_t cells)
{
    if (!text.len)
        return;
    if (!continues_span(line, style, text))
        *ARRAY_PUSH(line->spans, line->span_count) = (struct span){.start = line->text.len, .style = style};
    buf_append(&line->text, text);
    line->spans[line->span_count - 1].end = line->text.len;
    line->cells += cells;
}

/* A terminal would drop what it cannot draw. Where it has only ASCII, a sign would be drawn as another character. */
static bool is_drawable(struct view text, struct cluster cluster, bool own_signs)
{
    return cluster.cells && (own_signs || (unsigned char)text.data[0] < 0x80 || !cells_are_ascii());
}

static void add_visible(struct line *line, struct style style, struct view text, bool own_signs)
{
    size_t start = 0;
    size_t cells = 0;
    for (size_t at = 0; at < text.len;) {
        struct view rest = view_from(text, at);
        struct cluster cluster = cells_cluster(rest);
        if (is_drawable(rest, cluster, own_signs)) {
            cells += cluster.cells;
        } else {
            uint32_t code;
            utf8_decode(rest, &code);
            AUTO_FREE char *escape = string_format("\\u{%x}", code);
            add_safe(line, style, view_slice(text, start, at), cells);
            add_safe(line, STYLE(TONE_ESCAPE), view_of(escape), strlen(escape));
            start = at + cluster.len;
            cells = 0;
        }
        at += cluster.len;
    }
    add_safe(line, style, view_from(text, start), cells);
}

static bool is_printable_ascii(struct view text)
{
    for (size_t i = 0; i < text.len; i++)
        if ((unsigned char)text.data[i] < 0x20 || (unsigned char)text.data[i] > 0x7e)
            return false;
    return true;
}

static void add_escaped(struct line *line, struct style style, struct view text, enum escape_mode mode, bool own_signs)
{
    if (is_printable_ascii(text)) {
        add_safe(line, style, text, text.len);
        return;
    }
    AUTO_BUF struct buf escaped = {0};
    utf8_escape(&escaped, text, mode);
    /* utf8_escape alone decides what is hidden. Its escapes begin wherever the two texts differ. */
    struct view shown = buf_view(&escaped);
    while (shown.len) {
        size_t same = 0;
        while (same < text.len && text.data[same] == shown.data[same])
            same++;
        add_visible(line, style, view_slice(shown, 0, same), own_signs);
        if (same == text.len)
            break;
        uint32_t code;
        size_t length = utf8_decode(view_from(text, same), &code);
        shown = view_from(shown, same);
        size_t escape = length == 1 ? strlen("\\x00") : view_find_byte(shown, '}') + 1;
        add_safe(line, STYLE(TONE_ESCAPE), view_slice(shown, 0, escape), escape);
        shown = view_from(shown, escape);
        text = view_from(text, same + length);
    }
}

void line_add(struct line *line, struct style style, struct view text)
{
    add_escaped(line, style, text, ESCAPE_EXACT, false);
}

/* Commands and paths have the tone of a title. */
static void add_wording(struct line *line, struct style style, struct view text)
{
    add_escaped(line, style, text, ESCAPE_EXACT, style.tone != TONE_TITLE);
}

void line_add_string(struct line *line, struct style style, const char *text)
{
    add_wording(line, style, view_of(text));
}

void line_format(struct line *line, struct style style, const char *format, ...)
{
    AUTO_FREE char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        abort();
    add_wording(line, style, (struct view){text, (size_t)length});
}

static void add_with_tabs(struct line *line, struct style style, struct view text, enum escape_mode mode)
{
    for (size_t tab; (tab = view_find_byte(text, '\t')) != NOT_FOUND; text = view_from(text, tab + 1)) {
        add_escaped(line, style, view_slice(text, 0, tab), mode, false);
        line_fill(line, style, " ", (line->cells / LINE_TAB_CELLS + 1) * LINE_TAB_CELLS);
    }
    add_escaped(line, style, text, mode, false);
}

void line_add_tabbed(struct line *line, struct style style, struct view text)
{
    add_with_tabs(line, style, text, ESCAPE_EXACT);
}

void line_add_prose(struct line *line, struct style style, struct view text)
{
    add_with_tabs(line, style, text, ESCAPE_LINE);
}

size_t line_span_at(const struct line *line, size_t offset)
{
    size_t low = 0;
    for (size_t high = line->span_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (line->spans[middle].end <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void line_extend_part(struct line *line, const struct line *more, size_t start, size_t end)
{
    for (size_t i = line_span_at(more, start); i < more->span_count && more->spans[i].start < end; i++) {
        const struct span *span = &more->spans[i];
        struct view part = view_slice(buf_view(&more->text), size_max(start, span->start), size_min(end, span->end));
        add_safe(line, span->style, part, cells_of(part));
    }
}

void line_extend(struct line *line, const struct line *more)
{
    line_extend_part(line, more, 0, more->text.len);
}

void line_fill(struct line *line, struct style style, const char *filler, size_t cells)
{
    AUTO_BUF struct buf run = {0};
    for (size_t i = line->cells; i < cells; i++)
        buf_append_string(&run, filler);
    add_wording(line, style, buf_view(&run));
}

bool line_clip(struct line *line, size_t cells)
{
    if (line->cells <= cells)
        return false;
    struct line clipped = {0};
    for (size_t i = 0; cells && i < line->span_count; i++) {
        struct view text = line_span_text(line, i);
        struct view kept = view_slice(text, 0, cells_fit(text, cells - 1 - clipped.cells));
        add_safe(&clipped, line->spans[i].style, kept, cells_of(kept));
        if (kept.len < text.len) {
            add_safe(&clipped, line->spans[i].style, VIEW("…"), 1);
            break;
        }
    }
    line_free(line);
    *line = clipped;
    return true;
}

struct view line_span_text(const struct line *line, size_t index)
{
    return view_slice(buf_view(&line->text), line->spans[index].start, line->spans[index].end);
}

void lines_free(struct lines *lines)
{
    lines_truncate(lines, 0);
    free(lines->items);
    lines->items = NULL;
}

struct line *lines_add(struct lines *lines)
{
    return ARRAY_PUSH(lines->items, lines->count);
}

void lines_take(struct lines *lines, struct line *line)
{
    *lines_add(lines) = *line;
    *line = (struct line){0};
}

void lines_truncate(struct lines *lines, size_t count)
{
    while (lines->count > count)
        line_free(&lines->items[--lines->count]);
}

void lines_write(struct buf *out, const struct lines *lines)
{
    for (size_t i = 0; i < lines->count; i++) {
        buf_append(out, buf_view(&lines->items[i].text));
        buf_append_byte(out, '\n');
    }
}
