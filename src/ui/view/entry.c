#include "ui/view/entry.h"

#include "ui/text/wrap.h"

enum { MARGIN = 2, FOLDED_OUTPUT = 8, FOLDED_TEXT = 4 };

void entry_free(struct entry *entry)
{
    buf_free(&entry->text);
    line_free(&entry->mark);
    line_free(&entry->headline);
    transcript_free(&entry->output);
    line_free(&entry->ending);
    lines_free(&entry->rows);
    markdown_free(&entry->markdown);
}

static struct line margin(enum tone tone, const char *text)
{
    struct line line = {0};
    line_add_string(&line, STYLE(tone), text);
    return line;
}

/* Keeps the first few of the rows from `start` on. */
static void fold(struct entry *entry, size_t start)
{
    size_t count = entry->rows.count - start;
    if (entry->expanded || count <= FOLDED_TEXT + 1)
        return;
    lines_truncate(&entry->rows, start + FOLDED_TEXT);
    line_format(lines_add(&entry->rows), STYLE(TONE_MUTED), "  … %zu more lines (Ctrl-O)", count - FOLDED_TEXT);
}

static void render_prompt(struct entry *entry)
{
    AUTO_LINE struct line bar = margin(TONE_ACCENT, "▌ ");
    wrap_text(&entry->rows, STYLE(TONE_USER), buf_view(&entry->text),
              &(struct wrap){entry->width, WRAP_WORDS, &bar, &bar});
}

static void render_answer(struct entry *entry)
{
    markdown_update(&entry->markdown, buf_view(&entry->text), size_max(entry->width, MARGIN + 1) - MARGIN);
    for (size_t i = entry->settled; i < entry->markdown.lines.count; i++) {
        struct line *row = lines_add(&entry->rows);
        line_fill(row, STYLE(TONE_PLAIN), " ", MARGIN);
        line_extend(row, &entry->markdown.lines.items[i]);
    }
    entry->settled = size_min(entry->markdown.settled_lines, entry->markdown.lines.count);
}

static void render_aside(struct entry *entry, struct style style)
{
    AUTO_LINE struct line indent = margin(TONE_PLAIN, "  ");
    size_t start = entry->rows.count;
    wrap_text(&entry->rows, style, view_trim(buf_view(&entry->text)),
              &(struct wrap){entry->width, WRAP_WORDS, &indent, &indent});
    fold(entry, start);
}

static void render_reasoning(struct entry *entry)
{
    render_aside(entry, STYLE_WITH(TONE_MUTED, EMPHASIS_ITALIC));
}

static void render_headline(struct entry *entry)
{
    AUTO_LINE struct line indent = margin(TONE_PLAIN, "  ");
    size_t start = entry->rows.count;
    wrap_line(&entry->rows, &entry->headline, &(struct wrap){entry->width, WRAP_WORDS, &entry->mark, &indent});
    fold(entry, start);
}

static void render_receipt(struct entry *entry)
{
    render_headline(entry);
    if (entry->text.len)
        render_aside(entry, STYLE(TONE_MUTED));
}

static void render_command(struct entry *entry)
{
    AUTO_LINE struct line bar = margin(TONE_BORDER, "  │ ");
    AUTO_LINE struct line corner = margin(TONE_BORDER, "  ╰ ");
    AUTO_LINE struct line indent = margin(TONE_PLAIN, "    ");
    render_headline(entry);
    size_t count = transcript_count(&entry->output);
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
    if (entry->ending.cells)
        wrap_line(&entry->rows, &entry->ending, &(struct wrap){entry->width, WRAP_WORDS, &corner, &indent});
}

static void (*const renderers[])(struct entry *entry) = {
    [ENTRY_PROMPT] = render_prompt,   [ENTRY_ANSWER] = render_answer,   [ENTRY_REASONING] = render_reasoning,
    [ENTRY_RECEIPT] = render_receipt, [ENTRY_COMMAND] = render_command,
};

const struct lines *entry_rows(struct entry *entry, size_t width, bool expanded)
{
    if (entry->width == width && entry->expanded == expanded)
        return &entry->rows;
    if (entry->markdown.width + MARGIN != width)
        entry->settled = 0;
    entry->width = width;
    entry->expanded = expanded;
    lines_truncate(&entry->rows, entry->settled ? entry->settled + entry->spaced : 0);
    if (!entry->text.len && !entry->headline.cells)
        return &entry->rows;
    if (entry->spaced && !entry->rows.count)
        lines_add(&entry->rows);
    renderers[entry->kind](entry);
    return &entry->rows;
}
