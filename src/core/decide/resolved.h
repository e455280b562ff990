/* Which addresses an allowed host may lead to. No I/O. A net worker asks this of each address before it dials.
 *
 * A name is the word of whoever runs its DNS. So an address that is not public is reached only where the person named
 * that very address and port, or where it is the endpoint's. */
#pragma once

#include "core/decide/reach.h"

/* Whether `host`, which has been allowed, may be dialled at `address`. `endpoint` may be NULL. A refusal names the
 * grant that would lift it. */
MUST_USE bool resolved_admits(const struct grants *grants, const struct host *endpoint, const struct host *host,
                              const struct address *address, struct ruling *why);
/* The same for a program that has only the hosts `listed` for it. A repository may have written that list, so it
 * counts for no more than a prompt would. */
MUST_USE bool resolved_admits_listed(const struct grants *listed, const char *program, const struct address *address,
                                     struct ruling *why);
