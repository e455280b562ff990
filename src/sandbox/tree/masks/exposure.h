/* Tells when a sandbox that lasts no longer fits the workspace. A mask is a mount on one existing name: a protected
 * path that is made later has none, and the kernel drops one whose file is replaced from outside. */
#pragma once

#include "core/base/map.h"
#include "sandbox/plan/setup.h"
#include "sandbox/tree/masks/listing.h"
#include "sandbox/tree/mirror/mirror.h"

/* Zero is valid. */
struct exposure {
    enum access access;
    /* For a job on a mirror, set by the owner and lent: that, and the masks that its overlay really got. */
    const struct mirror *mirror;
    const struct map *applied;
    struct map masks; /* by path */
};

/* `listing` is the one from which the launch got its masks. */
void exposure_begin(struct exposure *exposure, const struct listing *listing, const struct layout *layout,
                    const struct launch *launch);
/* By a fresh listing: the name of a protected path without a mask, for the caller to free; or NULL. */
char *exposure_find(const struct exposure *exposure, const struct listing *listing, const struct layout *layout);
void exposure_free(struct exposure *exposure);
