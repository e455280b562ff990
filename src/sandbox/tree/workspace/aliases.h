/* Hard links. Rules speak of names, so a second name for a file that may not be read would get round them. When a file
 * has several names, the roots are scanned for the unreadable ones. A name outside the roots cannot be found. */
#pragma once

#include "core/base/map.h"
#include "sandbox/tree/workspace/roots.h"
#include "sandbox/tree/workspace/traversal.h"

#include <sys/stat.h>

/* Set `workspace` and `rules`, which are lent, and zero the rest. */
struct aliases {
    struct workspace *workspace;
    const struct path_rules *rules;
    struct traversal tree;
    size_t roots_started;
    struct map unreadable; /* by device and inode */
    bool blind;            /* a folder that could hide a name was not scanned */
};

void aliases_free(struct aliases *aliases);
/* Scans one more entry. False once the scan is complete. */
bool aliases_advance(struct aliases *aliases);
/* After a complete scan. */
bool aliases_cover(const struct aliases *aliases, const struct stat *status);

/* All of that at once for one file, scanning only if it has several names. A refusal is ERROR_DENIED, or
 * ERROR_LIMIT if the scan outlasts the patience. Nothing is cached, since a link can be made at any time. */
MUST_USE bool aliases_permit(struct workspace *workspace, const struct path_rules *rules, const struct stat *status,
                             const char *name, int64_t patience_ms, struct error *err);
