#include "ui/cli/suggest.h"

/* Exponential in `slack` alone, which is 1 or 2. */
static bool suggest_within_distance(struct view left, struct view right, size_t slack)
{
    while (left.len && right.len && left.data[0] == right.data[0]) {
        left = view_from(left, 1);
        right = view_from(right, 1);
    }
    if (!left.len || !right.len)
        return left.len + right.len <= slack;
    if (!slack)
        return false;
    bool swapped = left.len > 1 && right.len > 1 && left.data[0] == right.data[1] && left.data[1] == right.data[0];
    return suggest_within_distance(view_from(left, 1), right, slack - 1) ||
           suggest_within_distance(left, view_from(right, 1), slack - 1) ||
           suggest_within_distance(view_from(left, 1), view_from(right, 1), slack - 1) ||
           (swapped && suggest_within_distance(view_from(left, 2), view_from(right, 2), slack - 1));
}

void suggestion_offer(struct suggestion *suggestion, struct view spelling, const char *name)
{
    /* Two slips would turn any short word into any other. */
    for (size_t slips = 0; slips <= suggestion->slack && slips * 2 < spelling.len; slips++) {
        if (suggest_within_distance(suggestion->word, spelling, slips)) {
            if (!suggestion->name || slips < suggestion->slack)
                *suggestion = (struct suggestion){suggestion->word, slips, name};
            return;
        }
    }
}
