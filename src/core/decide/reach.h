/* Says which hosts a grant covers, and which hosts the person may be asked to approve. No I/O. */
#pragma once

#include "core/decide/grants.h"
#include "core/decide/policy/policy.h"
#include "core/proto/address.h"

/* The class of a host before any DNS look-up. Every name except `localhost` counts as public. */
enum address_class reach_class(const struct host *host);
/* Whether `granted` covers `wanted`. A grant without a port covers every port of a public host, and no other host.
 * `localhost`, 127.0.0.1 and ::1 stand for each other. */
bool reach_covers(const struct host *granted, const struct host *wanted);
bool reach_is_granted(const struct grants *grants, const struct host *wanted);

/* Whether the person may be asked to approve this host. Fills `why` either way. */
MUST_USE bool reach_may_ask(const struct host *host, struct ruling *why);
/* Whether an address of this class can be opened only by a grant made in advance. Few people would recognise one in an
 * approval request, and no legitimate server's name resolves to one. */
bool reach_needs_naming(enum address_class class);
/* Fills `why` with the grant that would open this address, and returns false. */
bool reach_refuse(const struct host *address, struct ruling *why);
