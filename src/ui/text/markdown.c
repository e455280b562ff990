#include "ui/text/markdown.h"

#include "core/base/utf8.h"
#include "ui/text/blocks.h"
#include "ui/text/wrap.h"

static size_t run_of(struct view line, char byte)
{
    size_t count = 0;
    while (count < line.len && line.data[count] == byte)
        count++;
    return count;
}

/* The backticks or tildes with which `line` opens a code block, or nothing. */
static struct view opening_fence(struct view line)
{
    if (!view_starts(line, "```") && !view_starts(line, "~~~"))
        return VIEW("");
    size_t length = run_of(line, line.data[0]);
    bool code_span = line.data[0] == '`' && view_find_byte(view_from(line, length), '`') != NOT_FOUND;
    return view_slice(line, 0, code_span ? 0 : length);
}

static bool closes_fence(struct view line, struct view fence)
{
    struct view marks = view_trim(line);
    return run_of(line, ' ') < 4 && marks.len >= fence.len && run_of(marks, fence.data[0]) == marks.len;
}

/* Whether `line`, after an empty one, could belong to a list or an indented block above it. */
static bool may_continue(struct view line)
{
    char first = line.data[0];
    return first == ' ' || first == '\t' || (first >= '0' && first <= '9') || view_starts(line, "- ") ||
           view_starts(line, "* ") || view_starts(line, "+ ");
}

/* The length of the first section: blocks that no later text can alter. NOT_FOUND while it may still grow. */
static size_t section_length(struct view source)
{
    struct view fence = {0};
    bool begun = false;
    bool after_gap = false;
    for (size_t at = 0, length; (length = view_find_byte(view_from(source, at), '\n')) != NOT_FOUND; at += length + 1) {
        struct view line = view_slice(source, at, at + length);
        if (fence.len) {
            fence.len = closes_fence(line, fence) ? 0 : fence.len;
        } else if (!view_trim(line).len) {
            after_gap = begun;
        } else if (after_gap && !may_continue(line)) {
            return at;
        } else {
            fence = opening_fence(line);
            begun = true;
            after_gap = false;
        }
    }
    return NOT_FOUND;
}

/* md4c would take a lone CR for a line end and replace a NUL, and it expects valid UTF-8. */
static void escape_unparsable(struct buf *out, struct view source)
{
    size_t kept = 0;
    for (size_t at = 0; at < source.len;) {
        uint32_t code;
        size_t length = utf8_decode(view_from(source, at), &code);
        if (code == UTF8_INVALID || code == 0 || (code == '\r' && !view_starts(view_from(source, at), "\r\n"))) {
            buf_append(out, view_slice(source, kept, at));
            utf8_escape(out, view_slice(source, at, at + 1), ESCAPE_LINE);
            kept = at + 1;
        }
        at += length;
    }
    buf_append(out, view_from(source, kept));
}

static void render_section(struct lines *out, struct view section, size_t width, bool first)
{
    if (!view_trim(section).len)
        return;
    if (!first)
        lines_add(out);
    size_t start = out->count;
    AUTO_BUF struct buf source = {0};
    escape_unparsable(&source, section);
    if (blocks_render(out, buf_view(&source), width) && out->count > start)
        return;
    /* Link definitions give no rows, and the links of other sections cannot use them: show them as they are. */
    lines_truncate(out, start);
    wrap_text(out, STYLE(TONE_MUTED), view_trim(section), &(struct wrap){.width = width});
}

void markdown_free(struct markdown *markdown)
{
    lines_free(&markdown->lines);
    *markdown = (struct markdown){0};
}

void markdown_update(struct markdown *markdown, struct view source, size_t width)
{
    if (width != markdown->width || source.len < markdown->source_len)
        markdown_free(markdown);
    else if (source.len == markdown->source_len)
        return;
    markdown->width = width;
    markdown->source_len = source.len;
    lines_truncate(&markdown->lines, markdown->settled_lines);
    for (;;) {
        struct view rest = view_from(source, markdown->settled_bytes);
        size_t length = section_length(rest);
        render_section(&markdown->lines, view_slice(rest, 0, length), width, !markdown->settled_bytes);
        if (length == NOT_FOUND)
            return;
        markdown->settled_bytes += length;
        markdown->settled_lines = markdown->lines.count;
    }
}

void markdown_render(struct lines *out, struct view source, size_t width)
{
    AUTO_MARKDOWN struct markdown markdown = {0};
    markdown_update(&markdown, source, width);
    for (size_t i = 0; i < markdown.lines.count; i++)
        lines_take(out, &markdown.lines.items[i]);
}
