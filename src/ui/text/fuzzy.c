#include "ui/text/fuzzy.h"

#include <string.h>

enum { ADJACENT = 4, WORD_START = 3, LAST_PART = 6, LONGEST = 1024 };

static size_t score_from(struct view name, size_t start, struct view query)
{
    size_t score = 1;
    size_t found = 0;
    for (size_t at = start, after_last = NOT_FOUND; at < name.len && found < query.len; at++) {
        if (ascii_lower(name.data[at]) != ascii_lower(query.data[found]))
            continue;
        score += at == after_last ? ADJACENT : !at || strchr("/_-. ", name.data[at - 1]) ? WORD_START : 0;
        after_last = at + 1;
        found++;
    }
    return found == query.len ? score : 0;
}

size_t fuzzy_score(struct view name, struct view query)
{
    size_t best = score_from(name, 0, query);
    if (!best)
        return 0;
    size_t last_part = name.len ? name.len - 1 : 0;
    while (last_part && name.data[last_part - 1] != '/')
        last_part--;
    for (size_t at = 0; query.len && at < name.len; at++) {
        size_t score = ascii_lower(name.data[at]) == ascii_lower(query.data[0]) ? score_from(name, at, query) : 0;
        best = size_max(best, score && at >= last_part ? score + LAST_PART : score);
    }
    return best * LONGEST + LONGEST - size_min(name.len, LONGEST);
}
