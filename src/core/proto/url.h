/* URLs and hosts, parsed once. What is dialled is rebuilt from the parts that were judged, never the original text. */
#pragma once

#include "core/base/buf.h"

/* A DNS name in lower case without a trailing dot, a dotted-quad IPv4 address, or an IPv6 address in its shortest form
 * without brackets. */
struct host {
    char name[256];
    uint16_t port; /* 0: none was given */
};

struct url {
    bool secure;
    struct host host; /* the port is always set */
    char *target;     /* path and query, percent-encoded, starting with "/" */
};

#define AUTO_URL CLEANUP(url_free)

/* "name", "name:port" or "[v6]:port". Refuses NUL, user-info, percent signs, non-ASCII, and every numeric spelling of
 * an address but the canonical one (0x7f.1, 2130706433, 010.0.0.1). */
MUST_USE bool host_parse(struct host *host, struct view text, struct error *err);
bool host_equal(const struct host *left, const struct host *right);
/* As host_parse reads it. */
void host_write(struct buf *out, const struct host *host);

/* http and https only, with no user-info. Drops the fragment. */
MUST_USE bool url_parse(struct url *url, struct view text, struct error *err);
void url_free(struct url *url);
bool url_same_origin(const struct url *left, const struct url *right);
/* "scheme://host", with the port unless it is the scheme's own. */
void url_write_origin(struct buf *out, const struct url *url);
void url_write(struct buf *out, const struct url *url);
