/* The person may save a file while they are asked about a command's change to it. The step then goes into the draft,
 * where the two are merged, and is offered again from there. */
#pragma once

#include "sandbox/tree/changes/proposal.h"

/* Before the person may be asked: remembers the text that the changes replace, for that merge. */
void overtaking_prepare(struct proposal *proposal);
/* Once they have approved: lends the name of a file that has changed since, or gives NULL. */
const char *overtaking_find(const struct proposal *proposal);
/* Under the lock of a draft that exists: leaves nothing of the step to land. */
MUST_USE bool overtaking_keep_back(struct proposal *proposal, const char *name, struct error *err);
