/* The patterns of `hosts`: a host as host_parse reads it, "*.NAME" for all below NAME, or "*" for any. Each may end in
 * ":PORT", and without one covers every port. */
#pragma once

#include "core/proto/url.h"

struct host_pattern {
    char *text;
    bool wild;
    struct host host; /* if wild, its name is the ending that is required: ".NAME", or "" */
};

/* A zeroed list is valid and matches nothing. */
struct host_patterns {
    struct host_pattern *items;
    size_t count;
};

void host_patterns_free(struct host_patterns *list);
MUST_USE bool host_patterns_add(struct host_patterns *list, const char *text, struct error *err);
/* Lends the first pattern, as written, that covers `host`; else NULL. */
const char *host_patterns_find(const struct host_patterns *list, const struct host *host);
