/* One command's overlay: for each root, a folder in the run's scratch folder that takes the command's
 * writes, and what the workspace was like when it began. What a crash leaves goes with the scratch folder. */
#pragma once

#include "core/base/map.h"
#include "sandbox/plan/plan.h"
#include "sandbox/tree/masks/listing.h"

/* Zero is valid. */
struct overlay {
    char *layers[WORKSPACE_MAX_ROOTS]; /* NULL for a root that lies within another */
    const struct entry *listed;        /* each root as it was when the command began; lent */
    struct map masked;                 /* the absolute paths that the command could not see */
    int64_t began_ns;                  /* by the clock that stamps files; 0 if that may not be this machine's */
    int64_t began_steady_ms;
    int64_t serial;              /* of the draft at that time */
    int hold;                    /* 0, or what drafting_hold gave */
    struct repository_view *git; /* through which the command sees git's directories, or NULL */
};

/* Frees the description, and leaves the layers on the disk. */
void overlay_free(struct overlay *overlay);
/* Makes the layers. Remove them even on failure. */
MUST_USE bool overlay_create(struct overlay *overlay, const struct layout *layout, const char *scratch,
                             struct error *err);
/* Remembers the plan's masks, and adds a step for each layer. Call it just before the command starts. */
void overlay_plan(struct overlay *overlay, struct plan *plan, const struct layout *layout);
/* Takes the present for the time at which the command started. overlay_plan does that too. */
void overlay_start_clock(struct overlay *overlay, const struct layout *layout);
/* A file whose change time is below this was last changed before the command started. It is 0 where no time proves
 * that, because the files are stamped by another machine, or the clock was set back meanwhile. */
int64_t overlay_began_ns(const struct overlay *overlay);
/* Removes what is left of the layers, landed or not. */
void overlay_remove(const struct overlay *overlay);
