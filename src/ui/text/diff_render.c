#include "ui/text/diff.h"

#include "ui/text/diff_words.h"
#include "ui/text/wrap.h"

#include <stdlib.h>

/* In less room than this, the text matters more than its line numbers. */
enum { NUMBERED_WIDTH = 30 };

static const struct {
    const char *sign;
    uint8_t tone;
} kinds[] = {
    [DIFF_CONTEXT] = {" ", TONE_MUTED},
    [DIFF_ADDED] = {"+", TONE_ADDED},
    [DIFF_REMOVED] = {"-", TONE_REMOVED},
};

void diff_syntax_free(struct diff_syntax *syntax)
{
    free(syntax->states);
    *syntax = (struct diff_syntax){0};
}

/* A hunk can begin inside a comment or string, so the state comes from reading the file down to the line. */
static struct highlighter state_at(struct diff_syntax *syntax, size_t number)
{
    if (!syntax || !syntax->next.language || !number)
        return (struct highlighter){0};
    while (syntax->count < number) {
        *ARRAY_PUSH(syntax->states, syntax->count) = syntax->next;
        size_t end = size_min(view_find_byte(syntax->unread, '\n'), syntax->unread.len);
        struct view text = view_slice(syntax->unread, 0, end);
        highlight_skip(&syntax->next, view_slice(text, 0, text.len - view_ends(text, "\r")));
        syntax->unread = view_from(syntax->unread, end + 1);
    }
    return syntax->states[number - 1];
}

static void add_remark(struct lines *out, enum tone tone, const char *text, size_t width)
{
    wrap_text(out, STYLE(tone), view_of(text), &(struct wrap){.width = width});
}

static void render_line(struct lines *out, const struct diff *diff, const struct diff_line *line, size_t number,
                        const struct diff_look *look)
{
    struct style style = STYLE(kinds[line->kind].tone);
    AUTO_LINE struct line first = {0};
    AUTO_LINE struct line rest = {0};
    if (look->width >= NUMBERED_WIDTH)
        line_format(&first, style, "%*zu ", diff->digits, number);
    line_fill(&rest, STYLE(TONE_MUTED), " ", first.cells);
    line_add_string(&first, STYLE_WITH(style.tone, EMPHASIS_BOLD), kinds[line->kind].sign);
    /* Without this mark, the tail of a long line could pass for a line of its own. */
    line_add_string(&rest, style, "»");

    AUTO_LINE struct line text = {0};
    diff_words_render(&text, line, line->partner, state_at(look->syntax, line->new_number));
    if (line->ending == DIFF_CRLF && diff->has_lf)
        line_add(&text, STYLE(TONE_ESCAPE), VIEW(" [CRLF]"));
    wrap_line(out, &text, &(struct wrap){look->width, WRAP_EXACT, &first, &rest});
    if (line->ending == DIFF_NO_NEWLINE)
        add_remark(out, TONE_MUTED, "\\ No newline at end of file", look->width);
}

static void render_pair(struct lines *out, const struct diff *diff, const struct diff_line *line,
                        const struct diff_look *look)
{
    struct diff_look half = {.width = (look->width - 2) / 2, .syntax = look->syntax};
    const struct diff_line *new = line->kind == DIFF_REMOVED ? line->partner : line;
    AUTO_LINES struct lines left = {0};
    AUTO_LINES struct lines right = {0};
    if (line->kind != DIFF_ADDED)
        render_line(&left, diff, line, line->old_number, &half);
    if (new)
        render_line(&right, diff, new, new->new_number, &half);
    for (size_t i = 0; i < size_max(left.count, right.count); i++) {
        struct line *row = lines_add(out);
        if (i < left.count)
            line_extend(row, &left.items[i]);
        line_fill(row, STYLE(TONE_PLAIN), " ", half.width);
        line_add_string(row, STYLE(TONE_BORDER), "│ ");
        if (i < right.count)
            line_extend(row, &right.items[i]);
    }
}

void diff_render_line(struct lines *out, const struct diff *diff, const struct diff_line *line,
                      const struct diff_look *look)
{
    if (!look->side_by_side || !diff->old_size || !diff->new_size)
        render_line(out, diff, line, line->kind == DIFF_REMOVED ? line->old_number : line->new_number, look);
    else if (line->kind != DIFF_ADDED || !line->partner)
        render_pair(out, diff, line, look);
}

void diff_render_heading(struct line *out, const struct diff *diff, const struct diff_hunk *hunk)
{
    line_format(out, STYLE(TONE_HUNK), "@@ -%zu,%zu +%zu,%zu @@%s", hunk->old_start, hunk->old_count, hunk->new_start,
                hunk->new_count, diff->has_crlf && !diff->has_lf ? " CRLF" : "");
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
    for (const struct diff_hunk *hunk = diff->hunks; hunk && hunk != END_OF(diff->hunks, diff->hunk_count); hunk++) {
        AUTO_LINE struct line heading = {0};
        diff_render_heading(&heading, diff, hunk);
        wrap_line(out, &heading, &(struct wrap){.width = width});
        for (size_t i = 0; i < hunk->line_count; i++)
            diff_render_line(out, diff, &hunk->lines[i], &(struct diff_look){.width = width});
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
