#include "tools/builtin/nearest.h"

#include "tools/builtin/text.h"

#include <string.h>

enum { TABLE_SIZE = 1 << 16, MAX_SHOWN_LINES = 12 };
#define LEAST_LIKENESS 0.2

/* Likeness is the share of three-byte runs that two texts have in common. */
struct tally {
    size_t runs;
    size_t shared;
};

/* With `learn`, enters the line's runs in `table`. */
static struct tally tally_line(bool *table, struct view line, bool learn)
{
    struct tally tally = {0};
    uint32_t run = 0;
    for (size_t i = 0; i < line.len; i++) {
        if (strchr(" \t\r", line.data[i]))
            continue;
        run = (run << 8 | (unsigned char)line.data[i]) & 0xffffff;
        if (run <= 0xffff)
            continue;
        bool *slot = &table[run * 2654435761U >> 16];
        *slot |= learn;
        tally.runs++;
        tally.shared += *slot;
    }
    return tally;
}

bool nearest_show(struct buf *out, struct view content, struct view wanted)
{
    AUTO_FREE bool *table = memory_new(TABLE_SIZE, sizeof *table);
    struct view line;
    size_t height = 0;
    size_t runs = 0;
    for (wanted = view_trim(wanted); view_split(&wanted, '\n', &line); height++)
        runs += tally_line(table, line, true).runs;

    struct tally window = {0};
    struct view top = content;
    struct view best = content;
    size_t top_number = 1;
    size_t best_number = 0;
    double best_likeness = LEAST_LIKENESS;
    for (size_t number = 1; runs && view_split(&content, '\n', &line); number++) {
        struct tally entering = tally_line(table, line, false);
        struct tally leaving = {0};
        if (number > height && view_split(&top, '\n', &line)) {
            leaving = tally_line(table, line, false);
            top_number++;
        }
        window.runs = window.runs + entering.runs - leaving.runs;
        window.shared = window.shared + entering.shared - leaving.shared;
        double likeness = 2.0 * (double)size_min(window.shared, runs) / (double)(window.runs + runs);
        if (likeness > best_likeness) {
            best_likeness = likeness;
            best_number = top_number;
            best = top;
        }
    }
    for (size_t i = 0; best_number && i < size_min(height, MAX_SHOWN_LINES) && view_split(&best, '\n', &line); i++)
        text_show_line(out, best_number + i, line);
    return best_number != 0;
}
