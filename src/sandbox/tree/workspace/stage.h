/* Putting a landing's new content in place under spare names. It touches nothing that the user has. */
#pragma once

#include "sandbox/tree/workspace/steps.h"

/* Each makes the step's spare name, with the step's mode, and sets `staged`. Without `sync`, the caller syncs the file
 * system. `attributes` is as in struct change. */
MUST_USE bool stage_content(struct step *step, const struct change *change, bool sync, struct error *err);
MUST_USE bool stage_folder(struct step *step, const char *attributes, struct error *err);
/* Gives what stands at `path` the change's time, if it names one. Sets errno on failure. */
MUST_USE bool stage_time(const struct step *step, const char *path, const struct change *change);
