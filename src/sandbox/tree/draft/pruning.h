/* Cuts back what one draft keeps for undo: the folders `kept` and `bases`, earlier generations of git's state, and the
 * revisions in its log. What the draft holds, and what it needs to merge that, is never touched. */
#pragma once

#include "sandbox/tree/draft/drafting.h"

/* Zero only measures, and removes what nothing needs. */
struct pruning_order {
    int64_t oldest_ms;  /* earlier steps are forgotten */
    uint64_t of_output; /* so many bytes of earlier output go, oldest first */
    uint64_t of_steps;  /* and whole steps, until so many more have */
    bool spares_newest; /* the newest step stays, though its output may go */
};

/* What is left afterwards. */
struct pruning_result {
    uint64_t bytes;
    int64_t oldest_ms; /* of the first revision that could be forgotten, or 0 */
};

/* Under the lock of `tree->draft`, which exists. */
MUST_USE bool pruning_run(struct pruning_result *result, struct tree *tree, const struct pruning_order *order,
                          struct error *err);
/* The bytes that the last step has put in `kept`, and with `git` those of the generation that it made. */
uint64_t pruning_measure(const struct manifest *manifest, bool git);
