/* The orders about a client of the proxy or of a published port. Each comes with the client's socket, and nothing is
 * kept from one to the next. */
#pragma once

#include "net/worker/net.h"

/* Replies with the `host` that the client asks for and the bytes that it has sent, or with neither if it has left. */
void relay_serve_read(void *net, struct task *task, struct message *order);
void relay_serve_refuse(void *net, struct task *task, struct message *order);
/* Dials the permitted host, and relays until either side ends. */
void relay_serve_connect(void *net, struct task *task, struct message *order);
/* The same with a second socket, which is connected already. */
void relay_serve_join(void *net, struct task *task, struct message *order);
