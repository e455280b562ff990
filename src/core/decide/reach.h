/* Which hosts a grant covers, and which a prompt may offer. No I/O. */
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
/* Whether only a grant made in advance opens such an address. Few people would know these for what they are in a
 * prompt, and no server is rightly found at one by name. */
bool reach_needs_naming(enum address_class class);
/* Fills `why` with the grant that would open this address, and returns false. */
bool reach_refuse(const struct host *address, struct ruling *why);
