/* Checks the addresses that an allowed host resolves to. No I/O. A net worker checks each address before it connects.
 *
 * Whoever runs a name's DNS can point it anywhere. So an address that is not public is reached only if the person named
 * that very address and port, or if it is the model endpoint's. */
#pragma once

#include "core/decide/reach.h"

/* Whether `host`, which has been allowed, may be dialled at `address`. `endpoint` may be NULL. A refusal names the
 * grant that would lift it. */
MUST_USE bool resolved_admits(const struct grants *grants, const struct host *endpoint, const struct host *host,
                              const struct address *address, struct ruling *why);
/* The same for a program that may reach only the hosts `listed` for it. A repository may have written that list, so it
 * cannot open an address that the person could not be asked about. */
MUST_USE bool resolved_admits_listed(const struct grants *listed, const char *program, const struct address *address,
                                     struct ruling *why);
