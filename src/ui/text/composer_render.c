#include "ui/text/composer.h"

#include "ui/text/cells.h"
#include "ui/text/wrap.h"

/* A row shows bytes `start` to `end`. The caret is in it from `start` until just before `next`. */
struct composer_row {
    size_t start, end, next;
};

static void add_cluster(struct line *line, const struct composer *composer, struct view cluster)
{
    const struct fold *fold = composer_fold_at(composer, cluster);
    if (fold)
        line_format(line, STYLE(TONE_ACCENT), "[Pasted: %zu line%s, %zu KiB]", fold->lines, fold->lines == 1 ? "" : "s",
                    (fold->bytes + KIB(1) - 1) / KIB(1));
    else
        line_add_prose(line, STYLE(TONE_PLAIN), cluster.data[0] == '\t' ? VIEW("    ") : cluster);
}

/* The cluster at `at`, with the cells that it takes once tabs and escapes are drawn. */
static struct cluster shown_cluster(const struct composer *composer, size_t at)
{
    struct view text = buf_view(&composer->text);
    struct cluster cluster = cells_cluster(view_from(text, at));
    if (cluster.len == 1 && cluster.cells == 1)
        return cluster;
    AUTO_LINE struct line line = {0};
    add_cluster(&line, composer, view_slice(text, at, at + cluster.len));
    cluster.cells = line.cells;
    return cluster;
}

/* The last column stays free for the caret. */
static struct composer_row row_at(const struct composer *composer, size_t start, size_t width)
{
    struct view text = buf_view(&composer->text);
    size_t after_space = start;
    size_t used = 0;
    size_t at = start;
    while (at < text.len && text.data[at] != '\n') {
        struct cluster cluster = shown_cluster(composer, at);
        if (used + cluster.cells >= width && at > start) {
            size_t end = after_space > start ? after_space : at;
            return (struct composer_row){start, end, end};
        }
        if (text.data[at] == ' ')
            after_space = at + cluster.len;
        used += cluster.cells;
        at += cluster.len;
    }
    return (struct composer_row){start, at, at + 1};
}

static size_t column_of(const struct composer *composer, struct composer_row row, size_t offset)
{
    size_t column = 0;
    for (size_t at = row.start; at < offset;) {
        struct cluster cluster = shown_cluster(composer, at);
        column += cluster.cells;
        at += cluster.len;
    }
    return column;
}

static size_t offset_of(const struct composer *composer, struct composer_row row, size_t column)
{
    size_t at = row.start;
    while (at < row.end) {
        struct cluster cluster = shown_cluster(composer, at);
        if (cluster.cells > column || at + cluster.len >= row.next)
            break;
        column -= cluster.cells;
        at += cluster.len;
    }
    return at;
}

bool composer_move_row(struct composer *composer, bool down, size_t width)
{
    struct view text = buf_view(&composer->text);
    struct composer_row row = row_at(composer, 0, width);
    struct composer_row above = row;
    while (composer->caret >= row.next) {
        above = row;
        row = row_at(composer, row.next, width);
    }
    if (down ? row.next > text.len : row.start == 0)
        return false;
    composer->caret = offset_of(composer, down ? row_at(composer, row.next, width) : above,
                                column_of(composer, row, composer->caret));
    return true;
}

struct caret composer_render(struct lines *out, const struct composer *composer, size_t width)
{
    struct view text = buf_view(&composer->text);
    struct caret caret = {0};
    width = size_max(width, 1);
    for (size_t start = 0, first = out->count; start <= text.len;) {
        struct composer_row row = row_at(composer, start, width);
        AUTO_LINE struct line line = {0};
        for (size_t at = row.start, length; at < row.end; at += length) {
            length = cells_cluster(view_from(text, at)).len;
            add_cluster(&line, composer, view_slice(text, at, at + length));
        }
        if (composer->caret >= row.start && composer->caret < row.next)
            caret = (struct caret){out->count - first, size_min(column_of(composer, row, composer->caret), width - 1)};
        /* A single cluster can be wider than the row, once it has escapes in it. */
        wrap_line(out, &line, &(struct wrap){.width = width, .mode = WRAP_EXACT});
        start = row.next;
    }
    return caret;
}
