/* Keeping what a landing replaces, by digest. */
#pragma once

#include "sandbox/tree/workspace/schedule.h"

/* Stores the file or link that leaves the item's place in `keep`, by its digest, unless that is there already. */
MUST_USE bool keep_old(const struct steps *steps, const struct scheduled *item, struct error *err);
/* For a landing that will not happen: removes a copy that was cut short, and links to files that stay in use. */
MUST_USE bool keep_abandon(const struct steps *steps, struct error *err);
