#include "sandbox/tree/draft/shadowing.h"

#include "core/os/descriptor.h"
#include "core/os/file.h"
#include "sandbox/tree/changes/survey.h"
#include "sandbox/tree/draft/databases.h"
#include "sandbox/tree/draft/layering.h"
#include "sandbox/tree/harvest/harvest.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/roots.h"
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

/* A mere copy does not count. Beside no file at all, every copy is outdated. */
static bool shadowing_has_own(int layer, const char *leaf)
{
    return fstatat(layer, leaf, &(struct stat){0}, AT_SYMLINK_NOFOLLOW) == 0 &&
           !stack_is_outdated_copy(layer, leaf, &(struct stat){0});
}

/* That is true of an outdated copy, and of the removal of a companion of a database that the draft shares with the
 * person. */
static bool shadowing_is_needless(int layer, int real, const char *leaf, const struct stat *own,
                                  const struct stat *theirs)
{
    if (!stack_is_whiteout(own))
        return S_ISREG(own->st_mode) && stack_is_outdated_copy(layer, leaf, theirs);
    AUTO_FREE char *stem = view_copy(databases_stem(leaf));
    return *stem && databases_is_at(real, stem) && !shadowing_has_own(layer, stem);
}

/* The companion of a database that is a unit by itself becomes one too. */
static void shadowing_cover_companions(struct shadowing *shadowing, int layer, int real, const char *leaf)
{
    const struct draft_path *unit = shadowing->unit;
    const struct held removal = {
        .kind = HELD_OUTPUT, .base.kind = NODE_FILE, .since_ns = unit->held.since_ns, .left = true};
    for (const char *const *ending = databases_endings; *ending; ending++) {
        AUTO_FREE char *companion = string_format("%s%s", leaf, *ending);
        AUTO_FREE char *name = string_format("%s%s", buf_string(&shadowing->name), *ending);
        if (fstatat(real, companion, &(struct stat){0}, AT_SYMLINK_NOFOLLOW) != 0 ||
            fstatat(layer, companion, &(struct stat){0}, AT_SYMLINK_NOFOLLOW) == 0)
            continue;
        revision_add(shadowing->revision, name, path_within(name, unit->name) ? NULL : &removal, LAYER_WHITEOUT);
        shadowing->contested = true;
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
    if (!replaced && shadowing_is_needless(layer, real, leaf, &own, &theirs)) {
        revision_add(shadowing->revision, name, NULL, LAYER_NOTHING);
        return;
    }
    if (!replaced && databases_is_one(layer, leaf, &own) && shadowing_has_own(layer, leaf))
        shadowing_cover_companions(shadowing, layer, real, leaf);
    if (theirs.st_mode && !(S_ISDIR(theirs.st_mode) && S_ISDIR(own.st_mode)))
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
        shadowing_visit(
            &shadowing, layer, real, leaf,
            layering_is_within_opaque(manifest, (struct view){unit->name, path_parent_length(view_of(unit->name))}), 0);
    buf_free(&shadowing.name);
    if (revision->count > count && unit->held.now.kind == NODE_FOLDER)
        revision_mention(revision, unit->name, &unit->held);
    return shadowing.contested;
}
