/* Tells when a sandbox that lasts no longer fits the workspace. A shield is a mount on one existing name: a protected
 * path that is made later has none, and the kernel drops one whose file is replaced from outside. A writable folder is
 * a mount too, which goes where the folder is moved. */
#pragma once

#include "core/base/map.h"
#include "sandbox/launch/planner.h"

/* Zero is valid, and never exposed. */
struct exposure {
    enum access access;
    bool watched;
    struct strings writable;
    struct map shields; /* by path */
    struct map folders; /* those of `writable`, by path */
};

/* Right after planner_command, whose listing it uses. */
void exposure_begin(struct exposure *exposure, const struct planner *planner, const struct launch *launch);
/* The name of such a path, for the caller to free; or NULL. */
char *exposure_find(const struct exposure *exposure, struct planner *planner);
/* A writable folder that has been removed, moved or replaced, lent; or NULL. */
const char *exposure_lost_folder(const struct exposure *exposure, const struct layout *layout);
void exposure_free(struct exposure *exposure);
