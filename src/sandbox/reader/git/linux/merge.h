/* holdfast-git merge: a three-way merge of texts that may be hostile, in a confinement that can open no file. */
#pragma once

#include "core/base/error.h"

/* Reads the common ancestor and the two sides as fields on standard input, and writes the merge to standard output.
 * A conflict is a failure, and so is a binary file. */
MUST_USE bool merge_serve(struct error *err);
