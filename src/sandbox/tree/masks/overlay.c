#include "sandbox/tree/masks/overlay.h"

#include "core/os/clock.h"
#include "core/os/file.h"
#include "sandbox/plan/layer.h"
#include "sandbox/plan/route.h"
#include "sandbox/tree/repository/repository.h"
#include "sandbox/tree/workspace/beneath.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

/* The clock that stamps files moves in ticks, of 10 ms at most. */
enum { MAX_TICK_MS = 20 };

bool overlay_create(struct overlay *overlay, const struct layout *layout, const char *scratch, struct error *err)
{
    for (size_t i = 0; i < layout->root_count; i++)
        if (!route_root_is_nested(layout, i) && !layer_create(&overlay->layers[i], scratch, layout->roots[i].path, err))
            return false;
    return true;
}

/* The change time that a file gets now, or 0. This process's own clock can be ahead of that. */
static int64_t overlay_stamp_now(const struct overlay *overlay)
{
    struct stat status;
    const char *layer = overlay->layers[0];
    return layer && utimensat(AT_FDCWD, layer, NULL, 0) == 0 && stat(layer, &status) == 0 ? status_changed_ns(&status)
                                                                                          : 0;
}

/* Waits for a new tick, so that no write from before now shares a time with one that follows. A kernel that stamps a
 * file finely once its time has been looked at, as Linux does from 6.13, needs no wait. */
void overlay_start_clock(struct overlay *overlay, const struct layout *layout)
{
    if (!route_is_local(layout))
        return;
    int64_t first = overlay_stamp_now(overlay);
    int64_t now = overlay_stamp_now(overlay);
    for (int waited_ms = 0; now && now == first && waited_ms < MAX_TICK_MS; waited_ms++) {
        poll(NULL, 0, 1);
        now = overlay_stamp_now(overlay);
    }
    overlay->began_ns = now;
    overlay->began_steady_ms = clock_steady_ms();
}

int64_t overlay_began_ns(const struct overlay *overlay)
{
    int64_t passed_ms = clock_steady_ms() - overlay->began_steady_ms;
    int64_t stamped_ms = (overlay_stamp_now(overlay) - overlay->began_ns) / NS_PER_MS;
    return stamped_ms + MAX_TICK_MS < passed_ms ? 0 : overlay->began_ns;
}

void overlay_plan(struct overlay *overlay, struct plan *plan, const struct layout *layout)
{
    overlay_start_clock(overlay, layout);
    for (size_t i = 0; i < plan->step_count; i++)
        if (plan->steps[i].kind == STEP_MASK_FILE || plan->steps[i].kind == STEP_MASK_FOLDER)
            (void)map_slot(&overlay->masked, view_of(plan->steps[i].path));
    for (size_t i = 0; i < layout->root_count; i++)
        if (overlay->layers[i])
            plan_add(plan, STEP_OVERLAY, layout->roots[i].path, overlay->layers[i]);
}

void overlay_remove(const struct overlay *overlay)
{
    /* What stays goes with the run's scratch folder. */
    for (size_t i = 0; i < COUNT_OF(overlay->layers); i++)
        (void)(overlay->layers[i] && tree_remove(AT_FDCWD, overlay->layers[i], NULL));
}

void overlay_free(struct overlay *overlay)
{
    for (size_t i = 0; i < COUNT_OF(overlay->layers); i++)
        free(overlay->layers[i]);
    map_free(&overlay->masked, NULL);
    repository_release(overlay->git);
    *overlay = (struct overlay){0};
}
