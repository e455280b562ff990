/* Which branch or commit the work tree is on. It is read from the file HEAD, without git. */
#pragma once

#include "sandbox/tree/state.h"

/* The query `head` comes before each turn. Like any other, it has its reply only after head_tell_if_moved. */
extern const struct service_entry head_orders[];

/* Sends the gate a `head` notice, unless the last one still holds. */
void head_tell_if_moved(struct tree *tree);
