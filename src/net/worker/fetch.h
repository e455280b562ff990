/* The order `request`: one HTTP request, whose answer goes to the gate as it arrives. */
#pragma once

#include "net/worker/net.h"

/* For the `web` worker. Each request has a connection of its own, so each has its addresses judged. */
void fetch_serve_web(void *net, struct task *task, struct message *order);
/* For a `model` worker. It keeps its connection, and refuses any origin but that of its first request. */
void fetch_serve_model(void *net, struct task *task, struct message *order);
/* Goes on with the answers that waited for the gate to catch up. */
void fetch_resume_all(void *net);
