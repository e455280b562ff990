/* Keeping what a landing replaces, by digest. */
#pragma once

#include "sandbox/workspace/steps.h"

/* Stores the file or link at the step's path as `keep`/`kept`, unless that is there already. */
MUST_USE bool keep_old(const struct steps *steps, const struct step *step, const struct change *change,
                       struct error *err);
/* For a landing that will not happen: removes a copy that was cut short, and links to files that stay in use. */
MUST_USE bool keep_abandon(const struct steps *steps, struct error *err);
