#include "sandbox/tree/masks/scans.h"

#include "core/os/descriptor.h"
#include "sandbox/plan/route.h"
#include "sandbox/tree/masks/exposure.h"
#include "sandbox/tree/masks/masks.h"
#include "sandbox/tree/masks/reserve.h"
#include "sandbox/tree/masks/snapshot.h"
#include "sandbox/tree/mirror/revival.h"
#include "sandbox/tree/repository/repository.h"
#include "sandbox/tree/repository/showing.h"
#include "sandbox/tree/workspace/change.h"
#include "sandbox/tree/workspace/stack.h"

#include <stdlib.h>

#include <errno.h>

struct scan {
    struct scan *next;
    int64_t number; /* 0 once it has been released */
    bool direct;
    bool overlaid;
    struct snapshot before;
    struct exposure exposure;
    struct overlay overlay;
    struct mirror *mirror; /* lent until the scan is released; or NULL */
};

struct scans {
    const struct layout *layout;
    const struct path_rules *rules;
    struct listing listing;
    struct error unlisted; /* why the last refresh failed; else an empty message */
    struct scan *list;
    /* Most commands end before the listing is refreshed again, so an overlay's snapshot is taken only just before. */
    struct scan *uncopied;
};

struct scans *scans_new(struct workspace *workspace, const struct layout *layout, const struct path_rules *rules)
{
    struct scans *scans = memory_new(1, sizeof *scans);
    *scans = (struct scans){.layout = layout, .rules = rules, .listing.workspace = workspace};
    return scans;
}

static struct scan *scans_find(const struct scans *scans, int64_t number)
{
    struct scan *scan = number ? scans->list : NULL;
    while (scan && scan->number != number)
        scan = scan->next;
    return scan;
}

void scans_release(struct scans *scans, int64_t number)
{
    struct scan *scan = scans_find(scans, number);
    if (!scan)
        return;
    if (scans->uncopied == scan)
        scans->uncopied = NULL;
    scan->number = 0;
    if (scan->overlay.hold)
        fd_close(&scan->overlay.hold);
    snapshot_free(&scan->before);
    exposure_free(&scan->exposure);
}

void scans_remove_layers(struct scans *scans)
{
    for (struct scan **link = &scans->list; *link;) {
        struct scan *scan = *link;
        if (scan->number) {
            link = &scan->next;
            continue;
        }
        *link = scan->next;
        overlay_remove(&scan->overlay);
        overlay_free(&scan->overlay);
        free(scan);
    }
}

void scans_free(struct scans *scans)
{
    if (!scans)
        return;
    for (const struct scan *scan = scans->list; scan; scan = scan->next)
        scans_release(scans, scan->number);
    scans_remove_layers(scans);
    listing_free(&scans->listing);
    free(scans);
}

static bool scans_refresh(struct scans *scans, enum refresh depth, struct error *err)
{
    if (scans->uncopied)
        snapshot_take(&scans->uncopied->before, &scans->listing);
    scans->uncopied = NULL;
    scans->unlisted = (struct error){0};
    if (listing_refresh(&scans->listing, scans->layout, scans->rules, depth, &scans->unlisted))
        return true;
    return error_set(err, scans->unlisted.kind, "%s", scans->unlisted.message);
}

/* Where another machine stamps the files, only a file's own earlier stamp shows whether it has changed. */
static enum refresh scans_usual_depth(const struct scans *scans)
{
    return route_is_local(scans->layout) ? REFRESH_NAMES : REFRESH_STAMPS;
}

static void scans_add_mask_if_shown(struct plan *plan, const struct root *view, const char *name)
{
    const struct stack stack = stack_of(view);
    AUTO_FREE char *path = route_join(view->path, name);
    struct stat status;
    bool shown = stack_look(&stack, name, &status);
    if (shown ? !S_ISLNK(status.st_mode) : errno != ENOENT && errno != ENOTDIR && errno != ELOOP)
        plan_add(plan, shown && S_ISDIR(status.st_mode) ? STEP_MASK_FOLDER : STEP_MASK_FILE, path, NULL);
}

/* The masks were planned for the real tree. The draft may cover some of those paths, and have others of its own. */
static void scans_fit_masks(struct plan *plan, const struct underlay *underlay)
{
    AUTO_PLAN struct plan real = *plan;
    const struct stack bare = stack_of_real(underlay->view);
    struct stat status;
    *plan = (struct plan){0};
    /* What a folder holds must get its mask while it can still be reached. */
    for (size_t i = underlay->unreadable->count; i-- > 0;)
        scans_add_mask_if_shown(plan, underlay->view, underlay->unreadable->items[i]);
    for (const struct step *step = real.steps; step != END_OF(real.steps, real.step_count); step++) {
        const char *name = path_below(step->path, underlay->view->path);
        /* One that has gone since the scan keeps its mask, so that the set-up fails: it may have moved. */
        if (name && stack_look(&bare, name, &status))
            scans_add_mask_if_shown(plan, underlay->view, name);
        else
            plan_add(plan, step->kind, step->path, NULL);
    }
}

bool scans_begin(struct scans *scans, int64_t number, const struct launch *launch, const char *scratch,
                 const struct underlay *underlay, struct buf *steps, struct error *err)
{
    struct scan *scan = memory_new(1, sizeof *scan);
    *scan = (struct scan){
        .next = scans->list, .direct = launch->access == ACCESS_DIRECT, .overlaid = launch->access == ACCESS_OVERLAY};
    scans->list = scan;
    AUTO_FD int hold = underlay->hold ? underlay->hold : -1;
    if ((scan->overlaid && !overlay_create(&scan->overlay, scans->layout, scratch, err)) ||
        (scan->direct && !reserve_folders(scans->rules, err)) ||
        !scans_refresh(scans, scan->direct ? REFRESH_STAMPS : scans_usual_depth(scans), err))
        return false;
    scan->number = number;
    if (scan->direct)
        snapshot_take(&scan->before, &scans->listing);
    if (launch->lasting)
        exposure_begin(&scan->exposure, &scans->listing, scans->layout, launch);
    AUTO_PLAN struct plan plan = {0};
    masks_plan(&plan, &scans->listing, scans->layout, launch);
    if (scan->overlaid) {
        scans->uncopied = scan;
        scan->overlay.serial = underlay->serial;
        scan->overlay.hold = hold < 0 ? 0 : fd_take(&hold);
        if (underlay->layer)
            scans_fit_masks(&plan, underlay);
        if (underlay->tree && !repository_show(&scan->overlay.git, underlay->tree, scans->listing.roots, scratch, err))
            return false;
        overlay_plan(&scan->overlay, &plan, scans->layout);
        repository_plan(scan->overlay.git, &plan);
        if (underlay->layer)
            plan_add(&plan, STEP_LOWER, underlay->view->path, underlay->layer);
    }
    plan_encode_steps(steps, &plan);
    return true;
}

bool scans_add_mirror(struct scans *scans, int64_t number, struct mirror *mirror, struct buf *steps, struct error *err)
{
    struct scan *scan = scans_find(scans, number);
    AUTO_PLAN struct plan plan = {0};
    if (!plan_decode_steps(&plan, buf_view(steps), err))
        return false;
    for (size_t i = 0; scan->overlay.git && i < scan->overlay.git->sites.count; i++) {
        const struct site *site = &scan->overlay.git->sites.items[i];
        if (site->root == 0 && !mirror_share_git(mirror, site->relative, err))
            return false;
    }
    if (scan->overlay.hold)
        fd_close(&scan->overlay.hold);
    scans->uncopied = NULL;
    scan->mirror = mirror;
    scan->exposure.mirror = mirror;
    scan->exposure.applied = &scan->overlay.masked;
    mirror_plan(mirror, &plan, &scans->listing.roots[0]);
    buf_truncate(steps, 0);
    plan_encode_steps(steps, &plan);
    return revival_prepare(mirror, &scan->overlay, &plan, err);
}

void scans_adopt(struct scans *scans, int64_t number, struct overlay *overlay)
{
    struct scan *scan = memory_new(1, sizeof *scan);
    *scan = (struct scan){.next = scans->list, .number = number, .overlaid = true, .overlay = *overlay};
    *overlay = (struct overlay){0};
    scans->list = scan;
}

void scans_keep_layers(struct scans *scans, int64_t number)
{
    struct scan *scan = scans_find(scans, number);
    for (size_t i = 0; scan && i < COUNT_OF(scan->overlay.layers); i++)
        string_replace(&scan->overlay.layers[i], NULL);
}

bool scans_renew(struct scans *scans, int64_t number, int64_t serial, struct error *err)
{
    struct scan *scan = scans_find(scans, number);
    if (!scans_refresh(scans, scans_usual_depth(scans), err))
        return false;
    snapshot_free(&scan->before);
    scans->uncopied = scan;
    scan->overlay.serial = serial;
    map_free(&scan->overlay.masked, NULL);
    overlay_start_clock(&scan->overlay, scans->layout);
    return true;
}

void scans_look(struct scans *scans)
{
    (void)scans_refresh(scans, REFRESH_NAMES, NULL);
}

char *scans_inspect(const struct scans *scans, int64_t number)
{
    const struct scan *scan = scans_find(scans, number);
    if (!scan)
        return string_copy("(unknown: the workspace was not scanned)");
    if (scans->unlisted.message[0])
        return string_format("(unknown: %s)", scans->unlisted.message);
    if (scan->mirror)
        mirror_inspect(scan->mirror, &scans->listing.roots[0]);
    return exposure_find(&scan->exposure, &scans->listing, scans->layout);
}

const struct overlay *scans_overlay(struct scans *scans, int64_t number)
{
    struct scan *scan = scans_find(scans, number);
    if (!scan || !scan->overlaid)
        return NULL;
    scan->overlay.listed = scans->uncopied == scan ? scans->listing.roots : scan->before.roots;
    return &scan->overlay;
}

static void scans_gather_newer(struct strings *names, const struct entry *folder, int64_t since_ns, struct buf *name)
{
    for (const struct entry *entry = folder->children; entry != END_OF(folder->children, folder->child_count);
         entry++) {
        bool enters = S_ISDIR(entry->stamp.mode);
        if (enters ? string_equal(entry->name, ".git") : entry->stamp.changed_ns < since_ns)
            continue;
        size_t length = listing_descend(name, entry->name);
        if (enters)
            scans_gather_newer(names, entry, since_ns, name);
        else
            strings_add(names, buf_string(name));
        buf_truncate(name, length);
    }
}

void scans_list_replaced(struct strings *names, struct scans *scans, int64_t number)
{
    const struct scan *scan = scans_find(scans, number);
    AUTO_BUF struct buf name = {0};
    if (scans->uncopied == scan)
        scans->uncopied = NULL;
    if (scan->overlay.began_ns && scans_refresh(scans, REFRESH_NAMES, NULL))
        scans_gather_newer(names, &scans->listing.roots[0], scan->overlay.began_ns, &name);
}

/* Holdfast's own folders may lie in the workspace, where Holdfast writes them and no command can. */
static void scans_drop_own_changes(struct changes *changes, const struct strings *own)
{
    AUTO_FREE bool *dropped = memory_new(changes->count + 1, sizeof *dropped);
    for (size_t i = 0; i < changes->count; i++)
        for (size_t k = 0; k < own->count; k++)
            dropped[i] |= path_within(changes->items[i].place.name, own->items[k]);
    changes_drop(changes, dropped);
}

bool scans_changes(struct scans *scans, int64_t number, struct changes *changes, struct error *err)
{
    const struct scan *scan = scans_find(scans, number);
    if (!scan)
        return error_set(err, ERROR_FAILED, "the scan from before it started was lost");
    if (!scan->direct)
        return true;
    if (!scans_refresh(scans, REFRESH_STAMPS, err))
        return false;
    snapshot_compare(changes, &scan->before, &scans->listing, scans->layout);
    scans_drop_own_changes(changes, &scans->rules->own);
    return true;
}

bool scans_masked(struct scans *scans, const struct underlay *underlay, struct strings *paths, struct error *err)
{
    if (!scans_refresh(scans, scans_usual_depth(scans), err))
        return false;
    AUTO_PLAN struct plan plan = {0};
    masks_plan(&plan, &scans->listing, scans->layout, &(struct launch){.access = ACCESS_READ_ONLY});
    if (underlay->layer)
        scans_fit_masks(&plan, underlay);
    for (size_t i = 0; i < plan.step_count; i++)
        if (plan.steps[i].kind == STEP_MASK_FILE || plan.steps[i].kind == STEP_MASK_FOLDER)
            strings_add(paths, plan.steps[i].path);
    return true;
}
