#include "ui/text/markdown.h"

#include "core/base/escape.h"
#include "core/base/utf8.h"
#include "ui/text/blocks.h"
#include "ui/text/markup.h"
#include "ui/text/wrap.h"

enum { CODE_INDENT = 4, NUMBER_DIGITS = 9 };

struct reader {
    struct markdown_place *place;
    struct lines *out;
    size_t width;
    struct view source;
    bool ended; /* read as if no more text will come */
};

static size_t run_of(struct view line, char byte)
{
    size_t count = 0;
    while (count < line.len && line.data[count] == byte)
        count++;
    return count;
}

static struct view markdown_dedent(struct view line, size_t indent)
{
    return view_from(line, size_min(run_of(line, ' '), indent));
}

static struct markdown_fence opening_fence(struct view line)
{
    size_t indent = run_of(line, ' ');
    line = view_from(line, indent);
    if (!view_starts(line, "```") && !view_starts(line, "~~~"))
        return (struct markdown_fence){0};
    size_t length = run_of(line, line.data[0]);
    bool code_span = line.data[0] == '`' && view_find_byte(view_from(line, length), '`') != NOT_FOUND;
    return (struct markdown_fence){line.data[0], code_span ? 0 : length, indent};
}

static bool closes_fence(struct view line, struct markdown_fence fence)
{
    struct view marks = view_trim(line);
    return run_of(line, ' ') < fence.indent + CODE_INDENT && marks.len >= fence.length &&
           run_of(marks, fence.mark) == marks.len;
}

/* Where the text of a list's item starts in `line`; 0 if it is no item. */
static size_t item_start(struct view line)
{
    size_t indent = run_of(line, ' ');
    size_t at = indent;
    while (at < size_min(line.len, indent + NUMBER_DIGITS) && line.data[at] >= '0' && line.data[at] <= '9')
        at++;
    struct view signs = at > indent ? VIEW(".)") : VIEW("-*+");
    struct view blanks = at > indent ? VIEW(" \t\r\n") : VIEW(" \t");
    bool marked = at < line.len && view_count_byte(signs, line.data[at]) &&
                  (at + 1 == line.len ? at > indent : view_count_byte(blanks, line.data[at + 1]) > 0);
    return marked ? at + 2 : 0;
}

/* The line at `at`, with its line end; empty if it has not all arrived. One that is too long comes in parts. */
static struct view line_at(const struct reader *reader, size_t at)
{
    struct view rest = view_from(reader->source, at);
    size_t end = view_find_byte(view_slice(rest, 0, MARKDOWN_SECTION_MAX), '\n');
    if (end != NOT_FOUND)
        return view_slice(rest, 0, end + 1);
    if (rest.len <= MARKDOWN_SECTION_MAX)
        return view_slice(rest, 0, reader->ended ? rest.len : 0);
    end = MARKDOWN_SECTION_MAX;
    while (end && rest.data[end - 1] != ' ')
        end--;
    return view_slice(rest, 0, end > MARKDOWN_SECTION_MAX / 2 ? end : utf8_floor(rest, MARKDOWN_SECTION_MAX));
}

/* Where the section that begins with `first` ends, or NOT_FOUND while it may still grow. `cut` says that only its
 * length ended it. */
static size_t section_end(const struct reader *reader, struct view first, size_t indent, bool *cut)
{
    size_t start = reader->place->offset;
    size_t text = item_start(first);
    /* A fence on the line of an item's mark is left to md4c. */
    struct markdown_fence fence = opening_fence(view_from(first, text));
    fence.indent += text;
    bool table = reader->place->header_end > 0;
    for (size_t at = start + first.len, above = start;;) {
        struct view line = line_at(reader, at);
        if (!line.len)
            return reader->ended ? at : NOT_FOUND;
        if (fence.length)
            fence.length = closes_fence(line, fence) ? 0 : fence.length;
        else if (!view_trim(line).len || run_of(line, ' ') < indent || opening_fence(line).length ||
                 (item_start(line) && (reader->place->in_list || run_of(line, ' ') < CODE_INDENT)))
            return at;
        /* md4c lets no table interrupt a paragraph. */
        if (!fence.length && !table && above > start && markup_is_table_rule(line))
            return above;
        table |= markup_is_table_rule(line);
        above = at;
        *cut = at + line.len - start > MARKDOWN_SECTION_MAX;
        if (*cut)
            return at;
        at += line.len;
    }
}

/* md4c would take a lone CR for a line end and replace a NUL, and it expects valid UTF-8. */
static void escape_unparsable(struct buf *out, struct view source)
{
    size_t kept = 0;
    for (size_t at = 0; at < source.len;) {
        uint32_t code;
        size_t length = utf8_decode(view_from(source, at), &code);
        if (code == UTF8_INVALID || code == 0 || markup_is_placeholder(code) ||
            (code == '\r' && !view_starts(view_from(source, at), "\r\n"))) {
            buf_append(out, view_slice(source, kept, at));
            utf8_escape(out, view_slice(source, at, at + 1), ESCAPE_LINE);
            kept = at + 1;
        }
        at += length;
    }
    buf_append(out, view_from(source, kept));
}

/* Notes whether the block that starts with `line` is in a list. */
static void enter_block(struct markdown_place *place, struct view line)
{
    size_t indent = run_of(line, ' ');
    bool item = item_start(line) && (place->in_list || indent < CODE_INDENT);
    place->in_list = item || (place->in_list && indent);
}

static void pay_gap(const struct reader *reader)
{
    if (reader->place->gap_due && reader->out->count)
        lines_add(reader->out);
    reader->place->gap_due = false;
}

/* Older versions of md4c need three dashes in each column of a table's rule, which is its second line. */
static void widen_rule(struct buf *source)
{
    struct view rest = buf_view(source);
    struct view header;
    struct view rule;
    if (!view_split(&rest, '\n', &header) || !view_split(&rest, '\n', &rule) || !markup_is_table_rule(rule) ||
        !view_count_byte(header, '|') || run_of(rule, ' ') >= CODE_INDENT)
        return;
    struct buf widened = {0};
    buf_append(&widened, view_slice(buf_view(source), 0, header.len + 1));
    for (size_t i = 0; i < rule.len; i++)
        buf_append(&widened, rule.data[i] == '-' && !view_starts(view_from(rule, i), "--")
                                 ? VIEW("---")
                                 : view_slice(rule, i, i + 1));
    buf_append(&widened, view_from(buf_view(source), header.len + 1 + rule.len));
    buf_free(source);
    *source = widened;
}

static void render_section(const struct reader *reader, struct view section, size_t indent)
{
    const struct markdown_place *place = reader->place;
    AUTO_BUF struct buf source = {0};
    escape_unparsable(&source, view_slice(reader->source, place->header_start, place->header_end));
    for (struct view rest = section, line; rest.len; rest = view_from(rest, line.len)) {
        line = view_slice(rest, 0, size_min(view_find_byte(rest, '\n'), rest.len) + 1);
        escape_unparsable(&source, markdown_dedent(line, indent));
    }
    widen_rule(&source);
    pay_gap(reader);
    size_t start = reader->out->count;
    if (blocks_render(reader->out, buf_view(&source), reader->width, indent) && reader->out->count > start)
        return;
    /* md4c gave up, or made nothing of it, as of an empty heading. */
    lines_truncate(reader->out, start);
    wrap_text(reader->out, STYLE(TONE_MUTED), view_trim(section), &(struct wrap){.width = reader->width});
}

/* A table that was cut goes on under its header again. */
static void carry_header(const struct reader *reader, size_t end, bool cut)
{
    struct markdown_place *place = reader->place;
    if (!cut)
        place->header_start = place->header_end = 0;
    for (size_t at = place->offset, above = at; cut && at < end;) {
        struct view line = line_at(reader, at);
        if (at > above && markup_is_table_rule(line) && at + line.len - above < MARKDOWN_SECTION_MAX / 4) {
            place->header_start = above;
            place->header_end = at + line.len;
        }
        above = at;
        at += line.len;
    }
    place->gap_due = place->header_end > 0;
}

static bool read_section(const struct reader *reader, struct view first)
{
    struct markdown_place *place = reader->place;
    struct markdown_place before = *place;
    enter_block(place, first);
    size_t indent = place->in_list ? run_of(first, ' ') : 0;
    bool cut = false;
    size_t end = section_end(reader, first, indent, &cut);
    if (end == NOT_FOUND) {
        *place = before;
        return false;
    }
    render_section(reader, view_slice(reader->source, place->offset, end), indent);
    carry_header(reader, end, cut);
    place->gap_due |= !cut && !place->in_list;
    place->offset = end;
    return true;
}

static void open_fence(const struct reader *reader, struct view line)
{
    struct markdown_place *place = reader->place;
    enter_block(place, line);
    place->fence = opening_fence(line);
    struct view words = view_trim(view_from(line, place->fence.indent + place->fence.length));
    struct view name = view_slice(words, 0, size_min(view_find_byte(words, ' '), view_find_byte(words, ',')));
    place->highlighter = (struct highlighter){.language = language_by_file(name)};
    if (blocks_is_caption(words)) {
        pay_gap(reader);
        blocks_render_caption(reader->out, words, reader->width, place->in_list ? place->fence.indent : 0);
    }
}

static void read_code(const struct reader *reader, struct view line)
{
    struct markdown_place *place = reader->place;
    if (closes_fence(line, place->fence)) {
        place->fence.length = 0;
        place->gap_due = !place->in_list;
        return;
    }
    line.len -= view_ends(line, "\r\n") ? 2 : view_ends(line, "\n");
    pay_gap(reader);
    blocks_render_code(reader->out, &place->highlighter, markdown_dedent(line, place->fence.indent), reader->width,
                       place->in_list ? place->fence.indent : 0);
}

/* Renders as many sections as are whole. */
static void read_on(const struct reader *reader)
{
    struct markdown_place *place = reader->place;
    for (struct view line; (line = line_at(reader, place->offset)).len;) {
        if (place->fence.length)
            read_code(reader, line);
        else if (opening_fence(line).length)
            open_fence(reader, line);
        else if (!view_trim(line).len)
            place->gap_due = true;
        else if (read_section(reader, line))
            continue;
        else
            return;
        place->offset += line.len;
    }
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
    read_on(&(struct reader){&markdown->settled, &markdown->lines, width, source, .ended = false});
    markdown->settled_lines = markdown->lines.count;
    struct markdown_place unsettled = markdown->settled;
    read_on(&(struct reader){&unsettled, &markdown->lines, width, source, .ended = true});
}

void markdown_render(struct lines *out, struct view source, size_t width)
{
    AUTO_MARKDOWN struct markdown markdown = {0};
    markdown_update(&markdown, source, width);
    for (size_t i = 0; i < markdown.lines.count; i++)
        lines_take(out, &markdown.lines.items[i]);
}

void markdown_code_blocks(struct strings *codes, struct strings *languages, struct view source)
{
    for (struct view line; view_split(&source, '\n', &line);) {
        struct markdown_fence fence = opening_fence(line);
        if (!fence.length)
            continue;
        strings_take(languages, view_copy(view_trim(view_from(line, fence.indent + fence.length))));
        struct buf code = {0};
        while (view_split(&source, '\n', &line) && !closes_fence(line, fence)) {
            buf_append(&code, markdown_dedent(line, fence.indent));
            buf_append_byte(&code, '\n');
        }
        while (view_ends(buf_view(&code), "\n") || view_ends(buf_view(&code), "\r"))
            buf_truncate(&code, code.len - 1);
        strings_take(codes, buf_take(&code));
    }
}
