/* The holder's user and network namespaces, and joining them.
 * The holder sends one message, which carries both as descriptors, or none if the system refused. Helpers only peek at
 * it, so it stays in the socket for the next one. */
#pragma once

#include "core/base/error.h"

/* Returns when the gate has gone. */
MUST_USE bool namespaces_hold(int gate, struct error *err);
/* If the holder has them, joins both and takes a mount namespace from which nothing reaches the host's. */
MUST_USE bool namespaces_join(bool *joined, int holder, struct error *err);
/* Takes a user namespace and a mount namespace that have nothing to do with the holder's. */
MUST_USE bool namespaces_enter_own(struct error *err);
/* Once joined: leaves the holder's network for an empty one with a loopback. */
MUST_USE bool namespaces_leave_network(struct error *err);
