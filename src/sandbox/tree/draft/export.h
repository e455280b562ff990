/* Sends both versions of each file that would land, from which `holdfast drafts diff` makes a patch. */
#pragma once

#include "sandbox/tree/draft/drafting.h"

/* Reports a `draft_file` for each change that the op `land` would select, and a warning for what is left out. */
MUST_USE bool export_report(struct tree *tree, struct task *task, const cJSON *op, struct error *err);
