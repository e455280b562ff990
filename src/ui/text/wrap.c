#include "ui/text/wrap.h"

#include "ui/text/cells.h"

/* Where the row that begins at `start` ends. It holds at least one cluster. */
static size_t row_end(const struct line *line, size_t start, size_t room, enum wrap_mode mode)
{
    size_t span = line_span_at(line, start);
    size_t word_end = start;
    size_t used = 0;
    bool after_word = false;
    for (size_t at = start; at < line->text.len;) {
        if (at == line->spans[span].end)
            span++;
        struct cluster cluster = cells_cluster(view_slice(buf_view(&line->text), at, line->spans[span].end));
        bool space = cluster.len == 1 && line->text.data[at] == ' ';
        /* Scripts of wide characters have no spaces, and break anywhere. */
        if (mode == WRAP_WORDS && after_word && (space || cluster.wide))
            word_end = at;
        if (used + cluster.cells > room && at > start)
            return word_end > start ? word_end : at;
        after_word = !space;
        used += cluster.cells;
        at += cluster.len;
    }
    return line->text.len;
}

static size_t skip_spaces(const struct line *line, size_t at)
{
    while (at < line->text.len && line->text.data[at] == ' ' &&
           cells_cluster(view_from(buf_view(&line->text), at)).len == 1)
        at++;
    return at;
}

void wrap_line(struct lines *out, const struct line *line, const struct wrap *wrap)
{
    size_t least_room = size_min(wrap->width, size_max(CLUSTER_MAX_CELLS, wrap->width / 4));
    size_t start = 0;
    do {
        struct line *row = lines_add(out);
        const struct line *prefix = start ? wrap->rest : wrap->first;
        if (prefix)
            line_extend(row, prefix);
        line_clip(row, wrap->width - least_room);
        size_t end = row_end(line, start, wrap->width - row->cells, wrap->mode);
        line_extend_part(row, line, start, end);
        start = wrap->mode == WRAP_WORDS ? skip_spaces(line, end) : end;
    } while (start < line->text.len);
}

void wrap_text(struct lines *out, struct style style, struct view text, const struct wrap *wrap)
{
    struct wrap next = *wrap;
    do {
        size_t end = size_min(view_find_byte(text, '\n'), text.len);
        AUTO_LINE struct line line = {0};
        line_add_prose(&line, style, view_slice(text, 0, end));
        wrap_line(out, &line, &next);
        next.first = wrap->rest;
        text = view_from(text, end + 1);
    } while (text.len);
}
