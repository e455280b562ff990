/* Landlock's rules for a tree with holes in it. A rule covers all that lies below its folder and cannot leave anything
 * out, so each folder on the way to a hole gets no rule for files, and each of its other entries gets one. The kernel
 * goes by where a path really leads, so no link, gitfile or alternates entry reaches what has no rule. */
#pragma once

#include "core/base/map.h"
#include "core/base/strings.h"

struct grants {
    int ruleset;
    struct map withheld; /* by absolute path */
    struct map split;    /* the folders above those */
};

/* `ruleset` is lent. `withheld` has real paths, and may be NULL. */
void grants_init(struct grants *grants, int ruleset, const struct strings *withheld);
void grants_free(struct grants *grants);
/* Gives Landlock's `rights` at and below `path`, but for what is withheld, where only names can be listed. A path that
 * cannot be added stays out of reach. */
void grants_add(const struct grants *grants, const char *path, uint64_t rights);
