/* The one landing function. It checks every place, plans the steps, keeps the old content and stages the new, and only
 * then commits. The changes may come in any order. A folder that is removed must be emptied by the same changes.
 * Where they remove one folder and add another like it, the folder is renamed. */
#pragma once

#include "sandbox/tree/workspace/roots.h"

struct landing_setup {
    const char *journals; /* the folder of landing journals */
    const char *keep;     /* old content goes into this folder, named by digest; NULL keeps none */
    /* Unless NULL, gets a sentence for each thing that landed otherwise than the person would expect. */
    struct strings *remarks;
    /* Spare names go into this folder, or else into the git directory, if a rename can reach either. With NULL they
     * stay beside their files. */
    const char *staging;
};

/* The one function that changes the workspace: all of `changes` or none. ERROR_STALE unless each place still
 * holds its `before`, and no program is writing it. It creates missing parents, and first keeps what it replaces.
 */
MUST_USE bool workspace_land(struct workspace *workspace, const struct changes *changes,
                             const struct landing_setup *setup, struct error *err);
