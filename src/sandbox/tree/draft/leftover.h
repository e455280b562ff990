/* Direct mode begins no draft, but one may hold work already: from an earlier run, or from edits that came before the
 * probe. The worker stays in that draft until the work has landed or is dropped, so that the file tools go on seeing
 * it. No command runs meanwhile, since it would neither see that work nor be seen through it. */
#pragma once

#include "core/base/error.h"

struct tree;

/* Call it between orders. In direct mode it leaves a draft that holds no work. Ignored output stays on the disk. */
void leftover_release(struct tree *tree);
/* Fails in direct mode while the draft holds work. */
MUST_USE bool leftover_admit_command(struct tree *tree, struct error *err);
