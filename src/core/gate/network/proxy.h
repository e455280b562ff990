/* The proxy through which one sandboxed program reaches the network. Each connection is an action whose parent is the
 * program's. Connections to one host share one approval request, and the answer holds for as long as the proxy is open.
 *
 * The web worker is started, and given the listening sockets, when the first client connects. It holds the connections,
 * counts their bytes, and writes the notes on what was blocked. The gate limits what it accepts of those reports. */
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
    /* If not NULL, the proxy works the other way round: each client is led to this port in the sandbox, which `parent`
     * has been allowed to publish. Lent. */
    const struct url *published;
};

/* What a program's network access is, as events name it: "proxy" or "none". */
const char *proxy_access_name(const struct run *run);

/* Takes `listener`, which is a published port's, and otherwise -1. */
NEVER_NULL struct proxy *proxy_open(const struct proxy_setup *setup, int listener);
/* Adds to the launcher's order which listeners the program gets. Where policy or the backend allows no network it gets
 * none, and the proxy only reports what it attempts. */
void proxy_describe_listeners(const struct proxy *proxy, cJSON *launch);
/* For the launcher's reports `listening` and `attempted`, until the proxy is stopped. Takes `fd`, which may be -1. */
void proxy_pass_on(struct proxy *proxy, const cJSON *report, int fd);
/* Appends what was blocked since the last call. */
void proxy_take_note(struct proxy *proxy, struct buf *note);
/* Ends every connection and withdraws every question. Calls `stopped`, at once or later, when all have been recorded.
 * It may close the proxy. */
void proxy_stop(struct proxy *proxy, loop_callback *stopped, void *context);
/* Appends to `note` all that was blocked and what would allow it, and to `sent` the list of the hosts that the program
 * has sent bytes to, with the amounts. */
void proxy_describe(const struct proxy *proxy, struct buf *note, struct buf *sent);
/* It must have stopped, unless it is a published port's, whose last connections are recorded later. Accepts NULL. */
void proxy_close(struct proxy *proxy);
