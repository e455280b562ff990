#include "sandbox/tree/draft/shadowing.h"

#include "core/os/descriptor.h"
#include "core/os/file.h"
#include "sandbox/tree/changes/survey.h"
#include "sandbox/tree/harvest/harvest.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/stack.h"

#include <fcntl.h>

struct shadowing {
    struct revision *revision;
    const struct manifest *manifest;
    const struct draft_path *unit;
    struct buf name;
    bool contested;
};

static void shadowing_visit(struct shadowing *shadowing, int layer, int real, const char *leaf, bool replaced,
                            int depth);

/* A folder that replaces the real one holds no copies, and matters only where that has the same names. */
static void shadowing_enter(struct shadowing *shadowing, int layer, int real, const char *leaf, bool replaced,
                            int depth)
{
    AUTO_FD int own = beneath_open(layer, leaf, O_DIRECTORY);
    AUTO_FD int theirs = beneath_open(real, leaf, O_DIRECTORY);
    AUTO_STRINGS struct strings leaves = {0};
    bool opaque = true;
    if (own < 0 || !stack_read_opaque(&opaque, own))
        return;
    replaced |= opaque;
    if ((replaced && (theirs < 0 || shadowing->contested)) || !fd_list(&leaves, own, leaf, NULL))
        return;
    for (size_t i = 0; i < leaves.count; i++) {
        size_t length = listing_descend(&shadowing->name, leaves.items[i]);
        shadowing_visit(shadowing, own, theirs, leaves.items[i], replaced, depth + 1);
        buf_truncate(&shadowing->name, length);
    }
}

/* `layer` and `real` are the folders that hold `leaf`, or -1. */
static void shadowing_visit(struct shadowing *shadowing, int layer, int real, const char *leaf, bool replaced,
                            int depth)
{
    const char *name = buf_string(&shadowing->name);
    struct stat own;
    struct stat theirs;
    if (depth > HARVEST_MAX_DEPTH || manifest_held(shadowing->manifest, name)->kind == HELD_SOURCE ||
        fstatat(layer, leaf, &own, AT_SYMLINK_NOFOLLOW) != 0)
        return;
    if (fstatat(real, leaf, &theirs, AT_SYMLINK_NOFOLLOW) != 0)
        theirs = (struct stat){0};
    if (!replaced && S_ISREG(own.st_mode) && stack_is_outdated_copy(layer, leaf, &theirs))
        revision_add(shadowing->revision, name, NULL, LAYER_NOTHING);
    else if (theirs.st_mode && !(S_ISDIR(theirs.st_mode) && S_ISDIR(own.st_mode)))
        shadowing->contested |= status_changed_ns(&theirs) >= shadowing->unit->held.since_ns && !survey_is_cache(name);
    if (S_ISDIR(own.st_mode))
        shadowing_enter(shadowing, layer, real, leaf, replaced, depth);
}

bool shadowing_follow(struct revision *revision, const struct manifest *manifest, const struct draft_path *unit)
{
    struct shadowing shadowing = {.revision = revision, .manifest = manifest, .unit = unit};
    const char *leaf;
    AUTO_FD int real = beneath_parent(manifest->real->fd, unit->name, &leaf);
    AUTO_FD int layer = beneath_parent(manifest->layer, unit->name, &leaf);
    size_t count = revision->count;
    buf_append_string(&shadowing.name, unit->name);
    if (layer >= 0)
        shadowing_visit(&shadowing, layer, real, leaf, false, 0);
    buf_free(&shadowing.name);
    /* Readers of the manifest hear of output only by its unit. */
    if (revision->count > count && unit->held.now.kind == NODE_FOLDER)
        revision_add(revision, unit->name, &unit->held, LAYER_KEEP);
    return shadowing.contested;
}
