/* Which hosts a grant covers, and which addresses a host may lead to. No I/O.
 *
 * A name is the word of whoever runs its DNS. So an address that is not public is reached only where the person named
 * that very address and port, or where it is the endpoint's. */
#pragma once

#include "core/decide/grants.h"
#include "core/decide/policy/policy.h"
#include "core/proto/address.h"

/* The class that a host has before any look-up: a name but `localhost` counts as public. */
enum address_class reach_class(const struct host *host);
/* A grant without a port covers every port of a public host, and nothing else. `localhost` stands for 127.0.0.1 and
 * ::1, and they for it. */
bool reach_covers(const struct host *granted, const struct host *wanted);
bool reach_is_granted(const struct grants *grants, const struct host *wanted);

/* Whether a prompt may offer this host. Fills `why` either way. */
MUST_USE bool reach_may_ask(const struct host *host, struct ruling *why);
/* Whether `host`, which has been allowed, may be dialled at `address`. `endpoint` may be NULL. A refusal names the
 * grant that would lift it. */
MUST_USE bool reach_admits(const struct grants *grants, const struct host *endpoint, const struct host *host,
                           const struct address *address, struct ruling *why);
/* The same for a program that has only the hosts `listed` for it. A repository may have written that list, so it
 * counts for no more than a prompt would. */
MUST_USE bool reach_admits_listed(const struct grants *listed, const char *program, const struct address *address,
                                  struct ruling *why);
