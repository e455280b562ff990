#include "sandbox/tree/masks/overlay.h"

#include "core/os/clock.h"
#include "core/os/file.h"
#include "core/proto/git.h"
#include "sandbox/plan/route.h"
#include "sandbox/tree/workspace/beneath.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The clock that stamps files moves in ticks, of 10 ms at most. */
enum { MAX_TICK_MS = 20 };

bool overlay_make_layer(char **layer, const char *scratch, const char *lower, struct error *err)
{
    /* By its real path, since masks follow no link. */
    AUTO_FREE char *real = realpath(scratch, NULL);
    AUTO_FREE char *path = real ? route_join(real, "layer-XXXXXX") : NULL;
    if (!path || !mkdtemp(path))
        return error_errno(err, "cannot create a folder in %s", scratch);
    *layer = string_copy(path);
    struct stat status;
    if (stat(lower, &status) != 0)
        return error_errno(err, "cannot examine %s", lower);
    /* An overlay's top shows the upper folder's mode and time. */
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, status_modified(&status)};
    AUTO_FD int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || mkdirat(fd, PLAN_LAYER_WORK, 0700) != 0 || mkdirat(fd, PLAN_LAYER_UPPER, 0700) != 0 ||
        fchmodat(fd, PLAN_LAYER_UPPER, status.st_mode & 0777, 0) != 0 || utimensat(fd, PLAN_LAYER_UPPER, times, 0) != 0)
        return error_errno(err, "cannot create a folder in %s", path);
    return true;
}

bool overlay_create(struct overlay *overlay, const struct layout *layout, const char *scratch, struct error *err)
{
    for (size_t i = 0; i < layout->root_count; i++)
        if (!route_root_is_nested(layout, i) &&
            !overlay_make_layer(&overlay->layers[i], scratch, layout->roots[i].path, err))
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
static void overlay_start_clock(struct overlay *overlay)
{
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
    if (route_is_local(layout))
        overlay_start_clock(overlay);
    for (struct step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        if (step->kind >= STEP_COVER_FILE && step->kind <= STEP_MASK_FOLDER)
            (void)map_slot(&overlay->masked, view_of(step->path));
        for (size_t i = 0; step->kind == STEP_READ && i < layout->root_count; i++)
            if (overlay->layers[i] && string_equal(step->path, layout->roots[i].path)) {
                step->kind = STEP_OVERLAY;
                string_replace(&step->value, overlay->layers[i]);
            }
    }
}

void overlay_remove(const struct overlay *overlay)
{
    /* What stays goes with the run's scratch folder. */
    for (size_t i = 0; i < COUNT_OF(overlay->layers); i++)
        (void)(overlay->layers[i] && tree_remove(AT_FDCWD, overlay->layers[i], NULL));
}

void overlay_free(struct overlay *overlay)
{
    for (size_t i = 0; i < COUNT_OF(overlay->layers); i++) {
        free(overlay->layers[i]);
        listing_free_children(&overlay->listed[i]);
    }
    map_free(&overlay->masked, NULL);
    *overlay = (struct overlay){0};
}

static void overlay_encode_entry(struct buf *out, const struct entry *entry)
{
    field_add(out, (struct view){(const char *)entry, sizeof *entry});
    field_add(out, view_of(entry->name));
    for (size_t i = 0; i < entry->child_count; i++)
        overlay_encode_entry(out, &entry->children[i]);
}

void overlay_encode(struct buf *out, const struct overlay *overlay, const struct entry *listed)
{
    const int64_t times[] = {overlay->began_ns, overlay->began_steady_ms};
    field_add(out, (struct view){(const char *)times, sizeof times});
    for (size_t i = 0; i < COUNT_OF(overlay->layers); i++) {
        field_add(out, view_of(overlay->layers[i]));
        overlay_encode_entry(out, &listed[i]);
    }
    const struct map_entry *mask;
    for (size_t position = 0; (mask = map_next(&overlay->masked, &position));)
        field_add(out, view_of(mask->key));
}

static bool overlay_decode_entry(struct entry *entry, struct view *rest)
{
    struct view fixed, name;
    if (!field_next(rest, &fixed) || fixed.len != sizeof *entry || !field_next(rest, &name))
        return false;
    memcpy(entry, fixed.data, sizeof *entry);
    size_t count = entry->child_count;
    entry->name = name.len ? view_copy(name) : NULL;
    entry->children = count && count <= rest->len ? memory_new(count, sizeof *entry) : NULL;
    entry->child_count = entry->children ? count : 0;
    for (size_t i = 0; i < entry->child_count; i++)
        if (!overlay_decode_entry(&entry->children[i], rest))
            return false;
    return entry->child_count == count;
}

bool overlay_decode(struct overlay *overlay, struct view bytes)
{
    int64_t times[2];
    struct view field;
    if (!field_next(&bytes, &field) || field.len != sizeof times)
        return false;
    memcpy(times, field.data, sizeof times);
    overlay->began_ns = times[0];
    overlay->began_steady_ms = times[1];
    for (size_t i = 0; i < COUNT_OF(overlay->layers); i++) {
        if (!field_next(&bytes, &field) || !overlay_decode_entry(&overlay->listed[i], &bytes))
            return false;
        overlay->layers[i] = field.len ? view_copy(field) : NULL;
    }
    while (field_next(&bytes, &field))
        (void)map_slot(&overlay->masked, field);
    return bytes.len == 0;
}
