/* One command's overlay, as plain data: for each root, a folder in the run's scratch folder that takes the command's
 * writes, and what the workspace was like when it began. What a crash leaves goes with the scratch folder. */
#pragma once

#include "core/base/map.h"
#include "sandbox/plan/plan.h"
#include "sandbox/tree/masks/listing.h"

/* Zero is valid. */
struct overlay {
    char *layers[WORKSPACE_MAX_ROOTS];        /* NULL for a root that lies within another */
    struct entry listed[WORKSPACE_MAX_ROOTS]; /* each root as it was when the command began */
    struct map masked;                        /* the absolute paths that the command could not see */
    int64_t began_ns;                         /* by the clock that stamps files; 0 if that may not be this machine's */
    int64_t began_steady_ms;
};

#define AUTO_OVERLAY CLEANUP(overlay_free)

/* Frees the description, and leaves the layers on the disk. */
void overlay_free(struct overlay *overlay);
/* Makes the layers. Remove them even on failure. */
MUST_USE bool overlay_create(struct overlay *overlay, const struct layout *layout, const char *scratch,
                             struct error *err);
/* Turns the plan's read-only roots into overlays, and remembers its masks. Call it just before the command starts. */
void overlay_plan(struct overlay *overlay, struct plan *plan, const struct layout *layout);
/* A file whose change time is below this was last changed before the command started. It is 0 where no time proves
 * that, because the files are stamped by another machine, or the clock was set back meanwhile. */
int64_t overlay_began_ns(const struct overlay *overlay);
/* Removes what is left of the layers, landed or not. */
void overlay_remove(const struct overlay *overlay);

/* For another process of this build. `listed` stands in for the overlay's own. */
void overlay_encode(struct buf *out, const struct overlay *overlay, const struct entry *listed);
MUST_USE bool overlay_decode(struct overlay *overlay, struct view bytes);

/* Makes the `value` of a STEP_OVERLAY over the folder `lower`. The caller frees and removes it, even on failure. */
MUST_USE bool overlay_make_layer(char **layer, const char *scratch, const char *lower, struct error *err);
