/* Turns what an ended job did to its mirror into the upper folder that a command would have left, had it made those
 * changes just now. The mirror is hostile input, and nothing writes to it any more. */
#pragma once

#include "sandbox/tree/mirror/state.h"

/* A name to try for the job's version of `name`. Attempts count from 1. The caller frees it. */
NEVER_NULL char *collection_name_version(const struct mirror *mirror, const char *name, size_t attempt);
/* The mirror must be up to date. Where somebody else changed a file too, theirs stays, and the job's version gets a
 * name beside it. It can be done again, also after its process has died. */
MUST_USE bool collection_make(struct mirror *mirror, const char *layer, struct error *err);
