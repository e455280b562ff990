/* Text as a terminal lays it out: grapheme clusters, each one or two cells wide. */
#pragma once

#include "core/base/view.h"

struct cluster {
    size_t len;   /* in bytes; at least 1 */
    size_t cells; /* 0 for a control, a bad byte, or a mark with nothing to sit on */
};

/* The cluster that starts `text`, which is not empty. A pile of marks is cut into several clusters. */
struct cluster cells_cluster(struct view text);
size_t cells_of(struct view text);
/* The length in bytes of the longest run of whole clusters that starts `text` and fits in `cells`. */
size_t cells_fit(struct view text, size_t cells);
