/* Finds the renamed folders in a list of changes, which tells only of removals and additions. A wrong guess costs no
 * content, since a file goes with its folder only if it is what the changes ask for at the new name. */
#pragma once

#include "sandbox/tree/workspace/schedule.h"

/* Sets `origin`, `leader` and `target` of the items, which are checked and in order of name. It changes nothing. */
void pairing_find(struct scheduled *items, size_t count);
