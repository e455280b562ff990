/* Which branch or commit the work tree is on. It is read from the file HEAD, and only a reftable needs git. */
#pragma once

#include "sandbox/tree/state.h"

/* The query `head` comes before each turn. Like any other, it has its reply only after head_tell. */
extern const struct service_entry head_orders[];

/* Reads the person's HEAD again. */
void head_read(struct tree *tree);
/* The branch as it was last read; empty if there is none. */
struct view head_branch(const struct tree *tree);
/* Sends the gate a `head` notice. */
void head_tell(struct tree *tree);
