/* Judges each address that a name resolves to, with the facts that came with the order. libcurl asks just before it
 * opens a socket and cannot wait for an answer from the gate. */
#pragma once

#include "core/decide/grants.h"
#include "core/decide/policy/policy.h"
#include "core/proto/message.h"
#include "net/http/client.h"

struct admission {
    cJSON *order;
    struct url url;
    struct grants granted;
    const char *proxy; /* the company proxy that carries the connection, or NULL; it may hold a password */
    bool refused;      /* an address was refused, and `why` says which */
    struct ruling why;
};

/* Takes the order's JSON. Free the admission either way. */
MUST_USE bool admission_read(struct admission *admission, struct message *order, struct error *err);
void admission_free(struct admission *admission);
/* The admission must stay in place for as long as the route is used. */
struct http_route admission_route(struct admission *admission);
/* Adds to a report or a reply the bytes that have passed, the company proxy, and the rule that refused an address. */
void admission_describe(cJSON *message, const struct admission *admission, struct http_totals totals);
