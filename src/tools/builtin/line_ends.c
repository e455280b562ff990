#include "tools/builtin/line_ends.h"

#include <stdlib.h>

/* Two texts within this have fewer lines in common than a uint16_t can count. */
enum { MAX_LINE_PAIRS = 1 << 24 };

struct lines {
    struct view *items; /* each with its end */
    size_t count;
};

/* The first line, with its end. */
static struct view first_line(struct view text)
{
    size_t end = view_find_byte(text, '\n');
    return end == NOT_FOUND ? text : view_slice(text, 0, end + 1);
}

static struct view last_line(struct view text)
{
    size_t start = text.len ? text.len - 1 : 0;
    while (start && text.data[start - 1] != '\n')
        start--;
    return view_from(text, start);
}

static struct view end_of(struct view line)
{
    return view_from(line, line.len - view_ends(line, "\n") - view_ends(line, "\r\n"));
}

static struct view without_end(struct view line)
{
    return view_slice(line, 0, line.len - end_of(line).len);
}

static bool same_line(struct view left, struct view right)
{
    return left.len && view_equal(without_end(left), without_end(right)) && !end_of(left).len == !end_of(right).len;
}

/* Where `old_text` has a line at the same position, its end is taken. */
static void append_lines(struct buf *out, struct view old_text, struct view new_text, struct view line_end)
{
    while (new_text.len) {
        struct view line = first_line(new_text);
        struct view replaced = first_line(old_text);
        if (end_of(replaced).len)
            line_end = end_of(replaced);
        buf_append(out, without_end(line));
        if (end_of(line).len)
            buf_append(out, line_end);
        new_text = view_from(new_text, line.len);
        old_text = view_from(old_text, replaced.len);
    }
}

void line_ends_normalise(struct buf *out, struct view text)
{
    append_lines(out, VIEW(""), text, VIEW("\n"));
}

struct view line_ends_near(struct view content, size_t offset)
{
    size_t end = offset + first_line(view_from(content, offset)).len;
    while (end && content.data[end - 1] != '\n')
        end--;
    return end ? end_of(view_slice(content, 0, end)) : VIEW("\n");
}

static void lines_free(struct lines *lines)
{
    free(lines->items);
}

static struct lines lines_of(struct view text)
{
    struct lines lines = {0};
    for (; text.len; text = view_from(text, first_line(text).len))
        *ARRAY_PUSH(lines.items, lines.count) = first_line(text);
    return lines;
}

static bool has_mixed_ends(struct view text)
{
    size_t long_ends = 0;
    for (struct view rest = text; rest.len; rest = view_from(rest, first_line(rest).len))
        long_ends += view_ends(first_line(rest), "\r\n");
    return long_ends && long_ends < view_count_byte(text, '\n');
}

/* For each pair of positions, the length of the longest sequence of lines that the texts share from there on. There is
 * a row for each old line and one more, and a column for each new line and one more. The caller frees it. */
static uint16_t *count_shared_lines(const struct lines *old, const struct lines *new)
{
    size_t width = new->count + 1;
    uint16_t *shared = memory_new((old->count + 1) * width, sizeof *shared);
    for (size_t row = old->count; row--;)
        for (size_t column = new->count; column--;) {
            uint16_t *entry = &shared[row * width + column];
            if (same_line(old->items[row], new->items[column]))
                *entry = (uint16_t)(entry[width + 1] + 1);
            else
                *entry = (uint16_t)size_max(entry[1], entry[width]);
        }
    return shared;
}

/* Copies the lines that stay, and hands each stretch between them to append_lines. */
static bool append_aligned(struct buf *out, struct view old_text, struct view new_text, struct view line_end,
                           struct error *err)
{
    CLEANUP(lines_free) struct lines old = lines_of(old_text);
    CLEANUP(lines_free) struct lines new = lines_of(new_text);
    size_t width = new.count + 1;
    if (old.count + 1 > MAX_LINE_PAIRS / width)
        return error_set(err, ERROR_LIMIT,
                         "the file mixes LF and CRLF, and this change spans too many lines to keep each one's end; "
                         "make it in smaller parts with edit_file");
    AUTO_FREE uint16_t *shared = count_shared_lines(&old, &new);
    for (size_t row = 0, column = 0; row < old.count && column < new.count;) {
        const uint16_t *entry = &shared[row * width + column];
        if (same_line(old.items[row], new.items[column])) {
            size_t old_skipped = (size_t)(old.items[row].data - old_text.data);
            size_t new_skipped = (size_t)(new.items[column].data - new_text.data);
            append_lines(out, view_slice(old_text, 0, old_skipped), view_slice(new_text, 0, new_skipped), line_end);
            buf_append(out, old.items[row]);
            line_end = end_of(old.items[row]);
            old_text = view_from(old_text, old_skipped + old.items[row++].len);
            new_text = view_from(new_text, new_skipped + new.items[column++].len);
        } else if (entry[width] >= entry[1]) {
            row++;
        } else {
            column++;
        }
    }
    append_lines(out, old_text, new_text, line_end);
    return true;
}

bool line_ends_splice(struct buf *out, struct view old_text, struct view new_text, struct view line_end,
                      struct error *err)
{
    while (same_line(first_line(old_text), first_line(new_text))) {
        struct view line = first_line(old_text);
        buf_append(out, line);
        if (end_of(line).len)
            line_end = end_of(line);
        old_text = view_from(old_text, line.len);
        new_text = view_from(new_text, first_line(new_text).len);
    }
    struct view rest = old_text;
    while (same_line(last_line(old_text), last_line(new_text))) {
        old_text.len -= last_line(old_text).len;
        new_text.len -= last_line(new_text).len;
    }
    if (!has_mixed_ends(old_text))
        append_lines(out, old_text, new_text, line_end);
    else if (!append_aligned(out, old_text, new_text, line_end, err))
        return false;
    buf_append(out, view_from(rest, old_text.len));
    return true;
}
