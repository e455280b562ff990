/* Which branch or commit the work tree is on. It is read from the file HEAD, without git. */
#pragma once

#include "sandbox/tree/state.h"

/* The query `head` comes before each turn. Like any other, it has its reply only after head_tell. */
extern const struct service_entry head_orders[];

/* Sends the gate a `head` notice. */
void head_tell(struct tree *tree);
