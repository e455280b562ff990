/* A table laid out within a width. Cells wrap; where the columns cannot fit, each row becomes a list of fields. */
#pragma once

#include "ui/text/line.h"

enum { COLUMNS_MAX = 128 };

enum alignment { ALIGN_LEFT, ALIGN_CENTRE, ALIGN_RIGHT };

struct columns {
    size_t count;       /* 1 to COLUMNS_MAX */
    struct lines cells; /* row by row, the header first; the caller frees them */
    enum alignment alignments[COLUMNS_MAX];
};

void columns_render(struct lines *out, const struct columns *columns, size_t width);
