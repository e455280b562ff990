/* Tells when a sandbox that lasts needs a shield that it does not have. A shield is a mount on one existing name: a
 * protected path that is made later has none, and the kernel drops one whose file is replaced from outside. */
#pragma once

#include "core/base/map.h"
#include "sandbox/launch/planner.h"

/* Zero is valid, and never exposed. */
struct exposure {
    enum access access;
    bool watched;
    struct strings writable;
    struct map shields; /* by path */
};

/* Right after planner_command, whose listing it uses. */
void exposure_begin(struct exposure *exposure, const struct planner *planner, const struct launch *launch);
/* The name of such a path, for the caller to free; or NULL. */
char *exposure_find(const struct exposure *exposure, struct planner *planner);
void exposure_free(struct exposure *exposure);
