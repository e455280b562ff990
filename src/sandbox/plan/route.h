/* Host paths: where one leads, by which links, and whether a command could have had a say in that. */
#pragma once

#include "sandbox/plan/setup.h"

struct route {
    char *real;           /* with no link in it */
    struct strings links; /* each link that was followed, by its own real path */
    struct strings texts; /* what each of those holds */
};

#define AUTO_ROUTE CLEANUP(route_free)

void route_free(struct route *route);
/* False unless `path` is absolute and exists. */
MUST_USE bool route_find(struct route *route, const char *path);
/* Whether it ends in, or follows a link in, a place that a sandbox can write. */
bool route_is_writable(const struct route *route, const struct sandbox_setup *setup);

bool route_in_workspace(const char *path, const struct layout *layout);
/* Whether a root is a git directory that another root already holds. */
bool route_root_is_nested(const struct layout *layout, size_t root);
/* Whether every root's files are stamped by this machine's clock. */
bool route_is_local(const struct layout *layout);
/* Either part may be "". The caller frees the result. */
NEVER_NULL char *route_join(const char *folder, const char *name);
/* The folders of the user's PATH, in order. */
void route_search_path(struct strings *folders);
