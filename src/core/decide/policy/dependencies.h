/* Recognises dependency folders: `node_modules`, and the `site-packages` of a virtual environment. Packages ship files
 * with hidden and guarded names, which are not the person's secrets, and which no editor or CI service looks for there.
 * A folder is known by its exact name alone, since any other evidence could be forged just as well. Private to this
 * folder. */
#pragma once

#include "core/base/view.h"

/* Both are the start of the name that was looked at. */
struct dependencies {
    struct view packages; /* the folder itself */
    struct view top;      /* what holds its programs too: the same folder, or the whole virtual environment */
};

/* Finds the outermost one that `name` is, or lies in. */
bool dependencies_find(struct dependencies *found, struct view name);
/* Whether a symbolic link with this target may lead into one. */
bool dependencies_are_named_by(struct view target);
