/* What undo will be able to do about changes that have yet to land: which old content the store has room for, which
 * needs no copy, and which would be lost. Losing any asks first, unless a tool makes it again at will. */
#pragma once

#include "sandbox/tree/changes/survey.h"
#include "sandbox/tree/undo/undo.h"

struct undo_prospect {
    enum undo_rank rank;
    bool moved; /* the changes leave its old content at some name */
    bool spare; /* nothing of value goes with it, so it needs no copy: it has moved, or a tool makes it again */
};

/* Zero is valid. */
struct undo_forecast {
    struct undo_prospect *items; /* one for each change */
    struct undo_sizes copied;
    uint64_t spare_room; /* what is left for the bases of merges */
    struct buf warning;  /* sentences about what cannot be undone, each followed by a space */
};

void undo_forecast_free(struct undo_forecast *forecast);
/* Sets `unkept` and `irreversible` of each change, and `inherited` of its remark. A large file is hashed if undo needs
 * its digest. */
void undo_foresee(struct undo_forecast *forecast, struct tree *tree, const struct undo_step *step,
                  struct changes *changes, struct survey *survey);
/* Extends a forecast to the changes from `first` on, which are to git's own files. Their old content is always kept. */
void undo_foresee_more(struct undo_forecast *forecast, const struct changes *changes, size_t first);
