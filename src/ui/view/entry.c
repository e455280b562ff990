#include "ui/view/entry.h"

#include "ui/text/wrap.h"
#include "ui/view/wording.h"

#include <inttypes.h>

enum { MARGIN = 2, FOLDED_OUTPUT = 8, FOLDED_TEXT = 4 };

void entry_free(struct entry *entry)
{
    buf_free(&entry->text);
    buf_free(&entry->result);
    line_free(&entry->mark);
    line_free(&entry->headline);
    transcript_free(&entry->output);
    line_free(&entry->ending);
    lines_free(&entry->rows);
    markdown_free(&entry->markdown);
}

void entry_set_headline(struct entry *entry, enum tone tone, const char *mark, const char *verb)
{
    line_free(&entry->mark);
    line_free(&entry->headline);
    line_format(&entry->mark, STYLE(tone), "%s ", mark);
    line_format(&entry->headline, STYLE(tone), "%s ", verb);
    entry->width = 0;
}

static struct line entry_margin(enum tone tone, const char *text)
{
    struct line line = {0};
    line_add_string(&line, STYLE(tone), text);
    return line;
}

static void add_fold_mark(struct entry *entry, size_t hidden)
{
    line_format(lines_add(&entry->rows), STYLE(TONE_MUTED), "  … %zu more lines (Ctrl-O)", hidden);
}

/* Keeps the first few of the rows from `start` on. */
static void entry_fold(struct entry *entry, size_t start)
{
    size_t count = entry->rows.count - start;
    entry->foldable |= count > FOLDED_TEXT + 1;
    if (entry->expanded || count <= FOLDED_TEXT + 1)
        return;
    lines_truncate(&entry->rows, start + FOLDED_TEXT);
    add_fold_mark(entry, count - FOLDED_TEXT);
}

static void render_prompt(struct entry *entry)
{
    AUTO_LINE struct line bar = entry_margin(TONE_ACCENT, "▌ ");
    wrap_text(&entry->rows, STYLE(TONE_USER), buf_view(&entry->text),
              &(struct wrap){entry->width, WRAP_WORDS, &bar, &bar});
}

static void entry_mute(struct line *row)
{
    for (size_t i = 0; i < row->span_count; i++)
        if (row->spans[i].style.tone != TONE_ESCAPE)
            row->spans[i].style = STYLE_WITH(TONE_MUTED, EMPHASIS_ITALIC);
}

static void render_markdown(struct entry *entry)
{
    const struct lines *lines = &entry->markdown.lines;
    markdown_update(&entry->markdown, buf_view(&entry->text), size_max(entry->width, MARGIN + 1) - MARGIN);
    entry->foldable = entry->kind == ENTRY_REASONING && lines->count > FOLDED_TEXT + 1;
    size_t shown = entry->foldable && !entry->expanded ? FOLDED_TEXT : lines->count;
    for (size_t i = entry->settled; i < shown; i++) {
        struct line *row = lines_add(&entry->rows);
        line_fill(row, STYLE(TONE_PLAIN), " ", MARGIN);
        line_extend(row, &lines->items[i]);
        if (entry->kind == ENTRY_REASONING)
            entry_mute(row);
    }
    if (shown < lines->count)
        add_fold_mark(entry, lines->count - shown);
    bool may_fold = entry->kind == ENTRY_REASONING && !entry->expanded;
    entry->settled = may_fold ? 0 : entry->markdown.settled_lines;
}

static void render_aside(struct entry *entry, struct style style)
{
    AUTO_LINE struct line indent = entry_margin(TONE_PLAIN, "  ");
    size_t start = entry->rows.count;
    wrap_text(&entry->rows, style, view_trim(buf_view(&entry->text)),
              &(struct wrap){entry->width, WRAP_WORDS, &indent, &indent});
    entry_fold(entry, start);
}

static void render_headline(struct entry *entry)
{
    AUTO_LINE struct line indent = entry_margin(TONE_PLAIN, "  ");
    size_t start = entry->rows.count;
    wrap_line(&entry->rows, &entry->headline, &(struct wrap){entry->width, WRAP_WORDS, &entry->mark, &indent});
    entry_fold(entry, start);
}

static void render_result(struct entry *entry)
{
    AUTO_LINE struct line bar = entry_margin(TONE_BORDER, "  │ ");
    struct view text = buf_view(&entry->result);
    entry->foldable = true;
    if (entry->expanded) {
        wrap_text(&entry->rows, STYLE(TONE_MUTED), text, &(struct wrap){entry->width, WRAP_EXACT, &bar, &bar});
        return;
    }
    size_t count = view_count_byte(text, '\n') + !view_ends(text, "\n");
    AUTO_LINE struct line note = {0};
    line_format(&note, STYLE(TONE_MUTED), "  ▸ %zu line%s", count, wording_plural(count));
    struct line *last = &entry->rows.items[entry->rows.count - 1];
    line_extend(last->cells + note.cells <= entry->width ? last : lines_add(&entry->rows), &note);
}

static void render_receipt(struct entry *entry)
{
    render_headline(entry);
    if (entry->result.len)
        render_result(entry);
    if (entry->text.len)
        render_aside(entry, STYLE(TONE_MUTED));
}

static void render_command(struct entry *entry)
{
    AUTO_LINE struct line bar = entry_margin(TONE_BORDER, "  │ ");
    AUTO_LINE struct line corner = entry_margin(TONE_BORDER, "  ╰ ");
    AUTO_LINE struct line indent = entry_margin(TONE_PLAIN, "    ");
    render_headline(entry);
    size_t count = transcript_count(&entry->output);
    entry->foldable |= count > FOLDED_OUTPUT;
    size_t first = entry->expanded || count <= FOLDED_OUTPUT ? 0 : count - FOLDED_OUTPUT;
    if (first + entry->output.dropped) {
        struct line *row = lines_add(&entry->rows);
        line_extend(row, &bar);
        line_format(row, STYLE(TONE_MUTED), "… %zu earlier lines%s", first + entry->output.dropped,
                    first ? " (Ctrl-O)" : "");
    }
    for (size_t i = first; i < count; i++)
        wrap_line(&entry->rows, transcript_line(&entry->output, i),
                  &(struct wrap){entry->width, WRAP_EXACT, &bar, &bar});
    if (entry->action && entry->elapsed_s) {
        struct line *row = lines_add(&entry->rows);
        line_extend(row, &corner);
        line_format(row, STYLE(TONE_MUTED), "%" PRId64 " s so far", entry->elapsed_s);
    }
    if (entry->ending.cells)
        wrap_line(&entry->rows, &entry->ending, &(struct wrap){entry->width, WRAP_WORDS, &corner, &indent});
}

static void (*const renderers[])(struct entry *entry) = {
    [ENTRY_PROMPT] = render_prompt,   [ENTRY_ANSWER] = render_markdown, [ENTRY_REASONING] = render_markdown,
    [ENTRY_RECEIPT] = render_receipt, [ENTRY_COMMAND] = render_command,
};

const struct lines *entry_rows(struct entry *entry, size_t width, bool expanded)
{
    if (entry->width == width && entry->expanded == expanded)
        return &entry->rows;
    if (entry->markdown.width + MARGIN != width || entry->expanded != expanded)
        entry->settled = 0;
    entry->width = width;
    entry->expanded = expanded;
    entry->foldable = false;
    lines_truncate(&entry->rows, entry->settled ? entry->settled + entry->spaced : 0);
    if (!entry->text.len && !entry->headline.cells)
        return &entry->rows;
    if (entry->spaced && !entry->rows.count)
        lines_add(&entry->rows);
    renderers[entry->kind](entry);
    return &entry->rows;
}
