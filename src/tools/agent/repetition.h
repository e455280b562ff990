/* Notices a model that goes round in circles: the same calls with the same results, step after step. */
#pragma once

#include "core/base/digest.h"
#include "tools/agent/history.h"

enum { REPETITION_LONGEST_CYCLE = 4, REPETITION_WARNINGS = 2 };

/* A zeroed one has seen nothing. */
struct repetition {
    struct digest recent[REPETITION_LONGEST_CYCLE]; /* newest first */
    int matched[REPETITION_LONGEST_CYCLE];          /* for each length of cycle, the steps in a row that fitted it */
};

/* Takes note of a step: `answer`, which all its results but `last` follow in memory. Returns how many times in a row
 * the cycle that it ends has been gone through, from 1. */
int repetition_note(struct repetition *repetition, const struct entry *answer, const struct entry *last);
/* The round of that step's cycle that ends the turn. The rounds just before it are warned. */
int repetition_limit(const struct entry *answer, const struct entry *last);
