/* Publishes a port of the sandbox's loopback under the same number on the host's loopback, and on no other address.
 * Each connection to it is an action whose parent is the one that published the port, and ends in an `egress` event. */
#pragma once

#include "core/gate/network/proxy.h"

/* What an EFFECT_PUBLISH points to. The caller frees it. */
struct url publication_address(uint16_t port);
/* Whether this sandbox and this run are able to publish the port. The policy is not consulted. */
MUST_USE bool publication_check(const struct run *run, uint16_t port, struct error *err);
/* `parent` must have been allowed to publish `address`. Both are lent until proxy_close. */
struct proxy *publication_open(const struct action *parent, const struct url *address, struct error *err);

/* Publishes, for the whole run, the ports that --publish and the config name. A flag that fails ends the run. */
void publication_start_standing(struct run *run);
bool publication_is_standing(const struct run *run, uint16_t port);
