/* Keeps undo from removing a branch that the person has checked out since the step made it. */
#pragma once

#include "sandbox/tree/undo/undo.h"

/* Whether the HEAD of some work tree was pointed at the ref `name` after `since_ns`. */
bool undo_branch_is_taken_up(struct tree *tree, const char *name, int64_t since_ns);
