/* The ignored files that Holdfast's commands made in this workspace, in this run or an earlier one. A file counts only
 * while it holds what a command left there. The record is a convenience: whatever goes wrong with it, a change asks. */
#pragma once

#include "core/base/map.h"
#include "core/gate/files/survey.h"

/* Zero is valid. It is read at first need. */
struct made {
    bool loaded;
    struct map keys;
};

void made_free(struct made *made);
/* Whether what `change` replaces was made by a command. */
bool made_holds(struct run *run, const struct change *change);
/* Remembers the build output among a command's changes, once they have landed. */
void made_record(struct run *run, const struct survey *survey);
