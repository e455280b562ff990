#include "sandbox/tree/masks/masks.h"

#include "core/base/map.h"

#include <sys/stat.h>

enum { SIEVE_SIZE = 8191 };

struct masking {
    struct plan *plan;
    const struct launch *launch;
    struct map unreadable; /* files by identity, so that a hard link shares its file's fate */
    struct map unwritable;
    bool sieve[SIEVE_SIZE]; /* by inode: false for nearly every file that is in neither, which saves looking */
    bool blind; /* a command could have locked or buried a folder, and any hard link's other name could be in it */
    struct buf path;
};

/* One folder on the way down. */
struct level {
    struct level *parent;
    size_t path_length;
    bool fixed; /* it is a mount point already */
    bool read_only;
    bool in_git;
};

struct identity {
    uint64_t numbers[2];
};

static struct view masks_identity_of(struct identity *storage, const struct entry *entry)
{
    *storage = (struct identity){{entry->stamp.device, entry->stamp.inode}};
    return (struct view){(const char *)storage, sizeof *storage};
}

static void masks_collect_identities(struct masking *masking, const struct entry *folder)
{
    masking->blind |= folder->opaque && folder->stamp.owned;
    for (size_t i = 0; i < folder->child_count; i++) {
        const struct entry *entry = &folder->children[i];
        struct map *files = path_is_readable(entry->class) ? &masking->unwritable : &masking->unreadable;
        struct identity storage;
        if (S_ISDIR(entry->stamp.mode))
            masks_collect_identities(masking, entry);
        else if (entry->class != PATH_ORDINARY) {
            (void)map_slot(files, masks_identity_of(&storage, entry));
            masking->sieve[entry->stamp.inode % SIEVE_SIZE] = true;
        }
    }
}

static void masks_pin(struct masking *masking, struct level *level)
{
    if (level->fixed || level->read_only)
        return;
    masks_pin(masking, level->parent);
    AUTO_FREE char *path = view_copy(view_slice(buf_view(&masking->path), 0, level->path_length));
    plan_add(masking->plan, STEP_PIN, path, NULL);
    level->fixed = true;
}

static void masks_add(struct masking *masking, struct level *parent, enum step_kind kind)
{
    masks_pin(masking, parent);
    plan_add(masking->plan, kind, buf_string(&masking->path), NULL);
}

static bool masks_is_git_name(const struct entry *entry)
{
    return view_is_caseless(view_of(entry->name), ".git");
}

/* Whether a guarded folder in a git directory holds what git must write, such as a submodule's own directory. */
static bool masks_holds_ordinary(const struct entry *folder)
{
    for (size_t i = 0; i < folder->child_count; i++)
        if (folder->children[i].class == PATH_ORDINARY || masks_holds_ordinary(&folder->children[i]))
            return true;
    return false;
}

static bool masks_folder_needs_seal(const struct masking *masking, const struct entry *folder, bool in_git)
{
    if (in_git && !masking->launch->git_writable)
        return true;
    if (in_git && folder->class == PATH_GUARDED)
        return !masks_holds_ordinary(folder);
    return folder->class != PATH_ORDINARY;
}

static void masks_visit_children(struct masking *masking, const struct entry *folder, struct level *level);

static void masks_visit_folder(struct masking *masking, const struct entry *folder, struct level *parent)
{
    if (folder->opaque || !path_is_readable(folder->class)) {
        masks_add(masking, parent, STEP_MASK_FOLDER);
        return;
    }
    struct level level = {parent, masking->path.len, false, parent->read_only,
                          parent->in_git || masks_is_git_name(folder)};
    if (!level.read_only && masks_folder_needs_seal(masking, folder, level.in_git)) {
        masks_add(masking, parent, STEP_SEAL);
        level.read_only = true;
    }
    masks_visit_children(masking, folder, &level);
}

static void masks_visit_file(struct masking *masking, const struct entry *file, struct level *parent)
{
    struct identity storage;
    struct view identity = masks_identity_of(&storage, file);
    /* Rules go by the resolved path, so a link is only kept in place: its target has a class of its own. */
    bool link = S_ISLNK(file->stamp.mode);
    bool unreadable = map_has(&masking->unreadable, identity) || (masking->blind && file->stamp.linked);
    if (unreadable && !link)
        masks_add(masking, parent, STEP_MASK_FILE);
    else if (!parent->read_only && (unreadable || masks_is_git_name(file) || map_has(&masking->unwritable, identity)))
        masks_add(masking, parent, link ? STEP_SEAL_LINK : STEP_SEAL);
}

static bool masks_is_plain_file(const struct masking *masking, const struct entry *entry)
{
    return !S_ISDIR(entry->stamp.mode) && !masking->sieve[entry->stamp.inode % SIEVE_SIZE] && !masking->blind &&
           entry->name[0] != '.';
}

static void masks_visit_children(struct masking *masking, const struct entry *folder, struct level *level)
{
    for (size_t i = 0; i < folder->child_count; i++) {
        const struct entry *child = &folder->children[i];
        if (masks_is_plain_file(masking, child))
            continue;
        size_t length = listing_descend(&masking->path, child->name);
        (S_ISDIR(child->stamp.mode) ? masks_visit_folder : masks_visit_file)(masking, child, level);
        buf_truncate(&masking->path, length);
    }
}

void masks_plan(struct plan *plan, const struct listing *listing, const struct layout *layout,
                const struct launch *launch)
{
    struct masking masking = {.plan = plan, .launch = launch};
    for (size_t i = 0; i < layout->root_count; i++)
        masks_collect_identities(&masking, &listing->roots[i]);
    for (size_t i = 0; i < layout->root_count; i++) {
        bool writable = launch->access == ACCESS_DIRECT && (i == 0 || launch->git_writable);
        struct level level = {.fixed = true, .read_only = !writable, .in_git = i > 0};
        buf_append_string(&masking.path, layout->roots[i].path);
        masks_visit_children(&masking, &listing->roots[i], &level);
        buf_free(&masking.path);
    }
    map_free(&masking.unreadable, NULL);
    map_free(&masking.unwritable, NULL);
}
