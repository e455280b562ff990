/* The one landing function. It checks every place, plans the steps, keeps the old content and stages the new, and only
 * then commits. The changes may come in any order. A folder that is removed must be emptied by the same changes. */
#pragma once

#include "sandbox/tree/workspace/roots.h"

MUST_USE bool workspace_land(struct workspace *workspace, const struct changes *changes,
                             const struct landing_setup *setup, struct error *err);
