/* Putting a landing's new content in place under spare names. It touches nothing that the user has. */
#pragma once

#include "sandbox/workspace/steps.h"

/* Each makes the step's spare name, with the step's mode, and sets `staged`. `old` is what stands at the path now.
 * Without `sync`, the caller syncs the file system. */
MUST_USE bool stage_content(struct step *step, const struct change *change, const struct stat *old, bool sync,
                            struct error *err);
MUST_USE bool stage_folder(struct step *step, struct error *err);
/* Gives what stands at `path` the change's time, if it names one. Sets errno on failure. */
MUST_USE bool stage_time(const struct root *root, const char *path, const struct change *change);
