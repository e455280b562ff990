/* The proxy of one sandboxed program, or one published port. It accepts clients and offers each to the gate, one at a
 * time for each host, so that connections to a host share one question. A host that was refused is not offered again.
 */
#pragma once

#include "net/worker/net.h"

/* Lasts until the gate cancels it. */
void proxy_serve(void *context, struct task *task, struct message *order);
/* Dials the permitted host for an offered client, and relays until either side ends. */
void proxy_serve_connect(void *net, struct task *task, struct message *order);
/* The same with a socket that comes with the order, and is connected already. */
void proxy_serve_join(void *context, struct task *task, struct message *order);
