/* Gets a draft ready to lie under a command's overlay. */
#pragma once

#include "sandbox/tree/draft/drafting.h"
#include "sandbox/tree/masks/scans.h"

/* Zero is valid, and stands for no draft. */
struct draft_underlay {
    struct underlay underlay;
    char *layer;
};

#define AUTO_UNDERLAY CLEANUP(underlay_free)

/* Catches the draft up. Give the result to scans_begin, which takes its hold on the draft. */
MUST_USE bool underlay_prepare(struct draft_underlay *prepared, struct tree *tree, struct error *err);
/* The same for a draft as it stands. */
MUST_USE bool underlay_describe(struct draft_underlay *prepared, struct tree *tree, struct error *err);
void underlay_free(struct draft_underlay *prepared);
/* Lends the names in `tree->draft` that need a mask. Some may have gone since. */
const struct strings *underlay_find_unreadable(struct tree *tree);
