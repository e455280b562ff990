/* The listeners of one sandboxed program's proxy. They stay in the launcher, and the gate is sent a copy for the web
 * worker only when a client waits. So a program that never connects starts no worker, and a worker that has died is
 * replaced by the next client. */
#pragma once

#include "core/os/service.h"
#include "sandbox/plan/launch_order.h"

struct proxy_listeners;

/* Copies what it needs of `order`, and reports on `task`. */
NEVER_NULL struct proxy_listeners *proxy_listeners_open(struct loop *loop, struct service *service, struct task *task,
                                                        const struct launch_order *order);
/* Takes `fd`. `host_port` is as in the handler `listening`. */
void proxy_listeners_add(struct proxy_listeners *all, int fd, uint16_t host_port);
/* Before the task's reply. First sends each listener at which a client still waits. Takes NULL. */
void proxy_listeners_close(struct proxy_listeners *all);
