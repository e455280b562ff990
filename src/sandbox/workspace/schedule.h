/* From changes to steps: checks that every place still holds what was seen, and orders the work. It changes nothing. */
#pragma once

#include "sandbox/workspace/roots.h"
#include "sandbox/workspace/steps.h"

struct scheduled {
    const struct change *change;
    const struct root *root;
    struct stat seen;
    size_t departure; /* the step that takes the old content away, or NOT_FOUND */
    size_t arrival;   /* the step that brings the new content, or NOT_FOUND */
};

/* Appends to `steps`, whose token is set. `items` has room for each change, and is filled parents first. */
MUST_USE bool schedule_changes(struct steps *steps, struct scheduled *items, const struct workspace *workspace,
                               const struct changes *changes, struct error *err);
