/* All the writing of content that a landing does. It comes before the commit, and touches nothing that the user has. */
#pragma once

#include "sandbox/workspace/steps.h"

/* Writes the new file or link at the step's spare name, synced, with the step's mode. */
MUST_USE bool stage_content(const struct step *step, const struct change *change, struct error *err);
/* Copies the file or link that `change` replaces to `keep`/DIGEST, unless that is there already. */
MUST_USE bool stage_keep(const struct root *root, const struct change *change, const char *keep, struct error *err);
