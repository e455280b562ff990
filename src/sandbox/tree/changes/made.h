/* The ignored files that Holdfast's commands made in this workspace, in this run or an earlier one. A file counts only
 * while it holds what a command left there. The record is a convenience: whatever goes wrong with it, a change asks. */
#pragma once

#include "core/base/map.h"
#include "sandbox/tree/changes/survey.h"

/* Whether what `change` replaces was made by a command. */
bool made_holds(struct tree *tree, const struct change *change);
/* Remembers the build output among a command's changes, once they have landed. */
void made_record(struct tree *tree, const struct survey *survey);
