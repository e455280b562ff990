#include "ui/text/columns.h"

#include "ui/text/wrap.h"

enum { GUTTER = 2, NARROWEST = 8 };

/* Narrows the widest columns first. False if some would become too narrow to read. */
static bool choose_widths(size_t *widths, const struct columns *columns, size_t width)
{
    for (size_t i = 0; i < columns->cells.count; i++)
        widths[i % columns->count] =
            size_max(widths[i % columns->count], size_min(size_max(columns->cells.items[i].cells, 1), width + 1));
    for (;;) {
        size_t total = GUTTER * (columns->count - 1);
        size_t widest = 0;
        for (size_t i = 0; i < columns->count; i++) {
            total += widths[i];
            widest = widths[i] > widths[widest] ? i : widest;
        }
        if (total <= width || widths[widest] <= NARROWEST)
            return total <= width;
        widths[widest]--;
    }
}

static void add_row(struct lines *out, const struct columns *columns, const struct line *cells, const size_t *widths)
{
    size_t top = out->count;
    for (size_t i = 0, left = 0; i < columns->count; left += widths[i++] + GUTTER) {
        AUTO_LINES struct lines parts = {0};
        wrap_line(&parts, &cells[i], &(struct wrap){.width = widths[i]});
        for (size_t j = 0; j < parts.count; j++) {
            struct line *row = top + j < out->count ? &out->items[top + j] : lines_add(out);
            size_t spare = widths[i] - size_min(parts.items[j].cells, widths[i]);
            size_t shifts[] = {[ALIGN_LEFT] = 0, [ALIGN_CENTRE] = spare / 2, [ALIGN_RIGHT] = spare};
            line_fill(row, STYLE(TONE_PLAIN), " ", left + shifts[columns->alignments[i]]);
            line_extend(row, &parts.items[j]);
        }
    }
}

static void add_rule(struct lines *out, size_t count, const size_t *widths)
{
    struct line *rule = lines_add(out);
    for (size_t i = 0; i < count; i++) {
        line_fill(rule, STYLE(TONE_PLAIN), " ", i ? rule->cells + GUTTER : 0);
        line_fill(rule, STYLE(TONE_BORDER), "─", rule->cells + widths[i]);
    }
}

static void add_fields(struct lines *out, const struct columns *columns, size_t width)
{
    AUTO_LINE struct line indent = {0};
    line_fill(&indent, STYLE(TONE_PLAIN), " ", GUTTER);
    size_t first = columns->cells.count > columns->count ? columns->count : 0;
    for (size_t i = first; i < columns->cells.count; i++) {
        if (i > first && i % columns->count == 0)
            lines_add(out);
        AUTO_LINE struct line field = {0};
        if (first) {
            line_extend(&field, &columns->cells.items[i % columns->count]);
            line_add_string(&field, STYLE(TONE_MUTED), ": ");
        }
        line_extend(&field, &columns->cells.items[i]);
        wrap_line(out, &field, &(struct wrap){.width = width, .rest = &indent});
    }
}

void columns_render(struct lines *out, const struct columns *columns, size_t width)
{
    size_t widths[COLUMNS_MAX] = {0};
    if (!columns->count)
        return;
    if (!choose_widths(widths, columns, width)) {
        add_fields(out, columns, width);
        return;
    }
    bool wrapped = false;
    for (size_t i = columns->count; i < columns->cells.count; i++)
        wrapped |= columns->cells.items[i].cells > widths[i % columns->count];
    for (size_t i = 0; i + columns->count <= columns->cells.count; i += columns->count) {
        if (wrapped && i > columns->count)
            lines_add(out);
        add_row(out, columns, &columns->cells.items[i], widths);
        if (!i)
            add_rule(out, columns->count, widths);
    }
}
