#include "ui/text/diff.h"

#include "ui/text/wrap.h"

/* In less room than this, the text matters more than its line numbers. */
enum { NUMBERED_WIDTH = 30 };

static const struct {
    const char *sign;
    uint8_t tone;
} kinds[] = {
    [DIFF_CONTEXT] = {" ", TONE_PLAIN},
    [DIFF_ADDED] = {"+", TONE_ADDED},
    [DIFF_REMOVED] = {"-", TONE_REMOVED},
};

struct diff_layout {
    size_t width;
    int digits; /* 0: no line numbers */
    bool has_lf, has_crlf;
};

static struct diff_layout measure(const struct diff *diff, size_t width)
{
    struct diff_layout layout = {.width = width};
    size_t largest = 0;
    for (size_t i = 0; i < diff->hunk_count; i++) {
        for (size_t j = 0; j < diff->hunks[i].line_count; j++) {
            const struct diff_line *line = &diff->hunks[i].lines[j];
            largest = size_max(largest, size_max(line->old_number, line->new_number));
            layout.has_lf |= line->ending == DIFF_LF;
            layout.has_crlf |= line->ending == DIFF_CRLF;
        }
    }
    for (; largest && width >= NUMBERED_WIDTH; largest /= 10)
        layout.digits++;
    return layout;
}

static void add_remark(struct lines *out, enum tone tone, const char *text, size_t width)
{
    wrap_text(out, STYLE(tone), view_of(text), &(struct wrap){.width = width});
}

static void render_line(struct lines *out, const struct diff_line *line, const struct diff_layout *layout)
{
    struct style style = STYLE(kinds[line->kind].tone);
    AUTO_LINE struct line first = {0};
    AUTO_LINE struct line rest = {0};
    if (layout->digits)
        line_format(&first, STYLE(TONE_MUTED), "%*zu ", layout->digits,
                    line->kind == DIFF_REMOVED ? line->old_number : line->new_number);
    line_fill(&rest, STYLE(TONE_MUTED), " ", first.cells);
    line_add_string(&first, style, kinds[line->kind].sign);
    /* Without this mark, the tail of a long line could pass for a line of its own. */
    line_add(&rest, style, VIEW("»"));

    AUTO_LINE struct line text = {0};
    line_add_tabbed(&text, style, buf_view(&line->text));
    if (line->ending == DIFF_CRLF && layout->has_lf)
        line_add(&text, STYLE(TONE_ESCAPE), VIEW(" [CRLF]"));
    wrap_line(out, &text, &(struct wrap){layout->width, WRAP_EXACT, &first, &rest});
    if (line->ending == DIFF_NO_NEWLINE)
        add_remark(out, TONE_MUTED, "\\ No newline at end of file", layout->width);
}

void diff_render(struct lines *out, const struct diff *diff, size_t width)
{
    if (diff->binary) {
        AUTO_FREE char *text =
            string_format("Binary content, not shown: %zu bytes before, %zu after", diff->old_size, diff->new_size);
        add_remark(out, TONE_WARNING, text, width);
    } else if (!diff->hunk_count) {
        add_remark(out, TONE_MUTED, diff->new_size ? "The content is the same" : "Empty file", width);
    }
    struct diff_layout layout = measure(diff, width);
    for (size_t i = 0; i < diff->hunk_count; i++) {
        const struct diff_hunk *hunk = &diff->hunks[i];
        AUTO_FREE char *head =
            string_format("@@ -%zu,%zu +%zu,%zu @@%s", hunk->old_start, hunk->old_count, hunk->new_start,
                          hunk->new_count, layout.has_crlf && !layout.has_lf ? " CRLF" : "");
        add_remark(out, TONE_HUNK, head, width);
        for (size_t j = 0; j < hunk->line_count; j++)
            render_line(out, &hunk->lines[j], &layout);
    }
}

void diff_render_counts(struct line *out, const struct diff *diff)
{
    if (diff->binary) {
        line_add(out, STYLE(TONE_WARNING), VIEW("binary"));
        return;
    }
    line_format(out, STYLE(TONE_ADDED), "+%zu", diff->added);
    line_add(out, STYLE(TONE_PLAIN), VIEW(" "));
    line_format(out, STYLE(TONE_REMOVED), "-%zu", diff->removed);
}
