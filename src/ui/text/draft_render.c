#include "ui/text/draft.h"

#include "ui/text/cells.h"
#include "ui/text/wrap.h"

/* A row shows bytes `start` to `end`. The caret is in it from `start` until just before `next`. */
struct draft_row {
    size_t start, end, next;
};

static void add_cluster(struct line *line, const struct draft *draft, struct view cluster)
{
    const struct fold *fold = draft_fold_at(draft, cluster);
    if (fold)
        line_format(line, STYLE(TONE_ACCENT), "[Pasted: %zu line%s, %zu KiB]", fold->lines, fold->lines == 1 ? "" : "s",
                    (fold->bytes + KIB(1) - 1) / KIB(1));
    else
        line_add_prose(line, STYLE(TONE_PLAIN), cluster.data[0] == '\t' ? VIEW("    ") : cluster);
}

/* The cluster at `at`, with the cells that it takes once tabs and escapes are drawn. */
static struct cluster shown_cluster(const struct draft *draft, size_t at)
{
    struct view text = buf_view(&draft->text);
    struct cluster cluster = cells_cluster(view_from(text, at));
    if (cluster.len == 1 && cluster.cells == 1)
        return cluster;
    AUTO_LINE struct line line = {0};
    add_cluster(&line, draft, view_slice(text, at, at + cluster.len));
    cluster.cells = line.cells;
    return cluster;
}

/* The last column stays free for the caret. */
static struct draft_row row_at(const struct draft *draft, size_t start, size_t width)
{
    struct view text = buf_view(&draft->text);
    size_t after_space = start;
    size_t used = 0;
    size_t at = start;
    while (at < text.len && text.data[at] != '\n') {
        struct cluster cluster = shown_cluster(draft, at);
        if (used + cluster.cells >= width && at > start) {
            size_t end = after_space > start ? after_space : at;
            return (struct draft_row){start, end, end};
        }
        if (text.data[at] == ' ')
            after_space = at + cluster.len;
        used += cluster.cells;
        at += cluster.len;
    }
    return (struct draft_row){start, at, at + 1};
}

static size_t column_of(const struct draft *draft, struct draft_row row, size_t offset)
{
    size_t column = 0;
    for (size_t at = row.start; at < offset;) {
        struct cluster cluster = shown_cluster(draft, at);
        column += cluster.cells;
        at += cluster.len;
    }
    return column;
}

static size_t offset_of(const struct draft *draft, struct draft_row row, size_t column)
{
    size_t at = row.start;
    while (at < row.end) {
        struct cluster cluster = shown_cluster(draft, at);
        if (cluster.cells > column || at + cluster.len >= row.next)
            break;
        column -= cluster.cells;
        at += cluster.len;
    }
    return at;
}

bool draft_move_row(struct draft *draft, bool down, size_t width)
{
    struct view text = buf_view(&draft->text);
    struct draft_row row = row_at(draft, 0, width);
    struct draft_row above = row;
    while (draft->caret >= row.next) {
        above = row;
        row = row_at(draft, row.next, width);
    }
    if (down ? row.next > text.len : row.start == 0)
        return false;
    draft->caret = offset_of(draft, down ? row_at(draft, row.next, width) : above, column_of(draft, row, draft->caret));
    return true;
}

struct caret draft_render(struct lines *out, const struct draft *draft, size_t width)
{
    struct view text = buf_view(&draft->text);
    struct caret caret = {0};
    width = size_max(width, 1);
    for (size_t start = 0, first = out->count; start <= text.len;) {
        struct draft_row row = row_at(draft, start, width);
        AUTO_LINE struct line line = {0};
        for (size_t at = row.start, length; at < row.end; at += length) {
            length = cells_cluster(view_from(text, at)).len;
            add_cluster(&line, draft, view_slice(text, at, at + length));
        }
        if (draft->caret >= row.start && draft->caret < row.next)
            caret = (struct caret){out->count - first, size_min(column_of(draft, row, draft->caret), width - 1)};
        /* A single cluster can be wider than the row, once it has escapes in it. */
        wrap_line(out, &line, &(struct wrap){.width = width, .mode = WRAP_EXACT});
        start = row.next;
    }
    return caret;
}
