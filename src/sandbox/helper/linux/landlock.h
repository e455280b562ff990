/* A plan as Landlock rights. Each function binds the calling process and its descendants, and needs no_new_privs. */
#pragma once

#include "sandbox/plan/plan.h"

/* Within a root that was built from the plan, closes what a read-only mount leaves open: writing to a FIFO, and
 * reaching a Unix socket that was made outside. It does as much of that as the kernel can. */
MUST_USE bool landlock_tighten(const struct plan *plan, struct error *err);
/* Upholds the plan on the host's own tree, or fails. Rights only add up, so a folder that holds something protected is
 * granted entry by entry, and nothing can be created or removed directly in it. */
MUST_USE bool landlock_confine(const struct plan *plan, struct error *err);
/* Whether those two keep Unix sockets that were made outside out of reach. */
bool landlock_covers_sockets(void);
