/* What a command renames lands as a new file or folder, and would lose its group, access list and attributes. */
#pragma once

#include "sandbox/tree/state.h"

/* Gives them to each file that has the content and the time of one that left its place, and to the new folders above.
 */
void renames_carry_attributes(struct tree *tree, struct changes *changes);
