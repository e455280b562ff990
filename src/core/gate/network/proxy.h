/* The network of one sandboxed program. Each connection to its listeners is an action whose parent is the program's.
 * Connections to one host share one question, and the answer holds for as long as the proxy is open. */
#pragma once

#include "core/gate/run.h"

struct proxy;

struct proxy_setup {
    const struct action *parent; /* lent until the proxy is closed */
    const char *boundary;        /* for `egress` events */
    const char *program;         /* in words, for the person who is asked; lent */
    /* If not NULL, these hosts are reached without asking and no others at all. Policy still applies. Lent. */
    const struct grants *listed;
    /* Optional. Whether a question now waits for the person. */
    void (*waiting)(void *context, bool waiting);
    void *context;
    bool inbound; /* set by proxy_open_inbound */
};

/* What a program's network access is, as events name it: "proxy" or "none". */
const char *proxy_access_name(const struct run *run);

/* Where policy or the backend allows no network, the program gets no listener, and the proxy only reports what it
 * attempts. */
NEVER_NULL struct proxy *proxy_open(const struct proxy_setup *setup);
/* Adds to the launcher's order which listeners the program gets. */
void proxy_describe_listeners(const struct proxy *proxy, cJSON *launch);
/* The other way round: each client of `listener`, which it takes, is led to the port of `address` in the sandbox.
 * `parent` has been allowed to publish that. */
NEVER_NULL struct proxy *proxy_open_inbound(const struct action *parent, const struct url *address, int listener);
/* For the process handlers `listening` and `attempted`. */
void proxy_listen(struct proxy *proxy, int fd, uint16_t host_port);
void proxy_attempted(struct proxy *proxy, const char *address, uint16_t port);
/* Appends what was blocked since the last call. */
void proxy_take_note(struct proxy *proxy, struct buf *note);
/* Appends each host that the program has sent bytes to, over the connections that have ended, as a list with no full
 * stop: "a.example:443 (1200 bytes), b.example:80 (1 byte)". Beyond 8 hosts it ends in "other hosts (N bytes)". Appends
 * nothing if nothing was sent. */
void proxy_describe_sent(const struct proxy *proxy, struct buf *out);
/* Ends every connection and withdraws every question. Calls `stopped`, at once or later, when all have been recorded.
 * It may close the proxy. */
void proxy_stop(struct proxy *proxy, loop_callback *stopped, void *context);
/* Stops it, if that has not been done; its last connections are then recorded later. Appends to `note` what was
 * blocked, and what would allow it. */
void proxy_close(struct proxy *proxy, struct buf *note);
