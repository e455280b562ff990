#include "sandbox/launch/shields.h"

#include "core/base/map.h"
#include "sandbox/launch/writable.h"

#include <sys/stat.h>

enum { SIEVE_SIZE = 8191 };

struct shielding {
    struct plan *plan;
    const struct launch *launch;
    const struct layout *layout;
    size_t root_steps;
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

static struct view identity_of(struct identity *storage, const struct entry *entry)
{
    *storage = (struct identity){{entry->stamp.device, entry->stamp.inode}};
    return (struct view){(const char *)storage, sizeof *storage};
}

static void collect_identities(struct shielding *shielding, const struct entry *folder)
{
    shielding->blind |= folder->opaque && folder->stamp.owned;
    for (size_t i = 0; i < folder->child_count; i++) {
        const struct entry *entry = &folder->children[i];
        struct map *files = path_is_readable(entry->class) ? &shielding->unwritable : &shielding->unreadable;
        struct identity storage;
        if (S_ISDIR(entry->stamp.mode))
            collect_identities(shielding, entry);
        else if (entry->class != PATH_ORDINARY) {
            (void)map_slot(files, identity_of(&storage, entry));
            shielding->sieve[entry->stamp.inode % SIEVE_SIZE] = true;
        }
    }
}

static void pin(struct shielding *shielding, struct level *level)
{
    if (level->fixed || level->read_only)
        return;
    pin(shielding, level->parent);
    AUTO_FREE char *path = view_copy(view_slice(buf_view(&shielding->path), 0, level->path_length));
    plan_add(shielding->plan, STEP_PIN, path, NULL);
    level->fixed = true;
}

static void shield(struct shielding *shielding, struct level *parent, enum step_kind kind)
{
    pin(shielding, parent);
    plan_add(shielding->plan, kind, buf_string(&shielding->path), NULL);
}

static bool is_covered(const struct shielding *shielding)
{
    for (size_t i = shielding->root_steps; i-- > 0 && shielding->plan->steps[i].kind >= STEP_COVER_FILE;)
        if (view_is(buf_view(&shielding->path), shielding->plan->steps[i].path))
            return true;
    return false;
}

static bool is_git_name(const struct entry *entry)
{
    return view_is_caseless(view_of(entry->name), ".git");
}

/* Whether a guarded folder in a git directory holds what git must write, such as a submodule's own directory. */
static bool holds_ordinary(const struct entry *folder)
{
    for (size_t i = 0; i < folder->child_count; i++)
        if (folder->children[i].class == PATH_ORDINARY || holds_ordinary(&folder->children[i]))
            return true;
    return false;
}

static bool folder_needs_seal(const struct shielding *shielding, const struct entry *folder, bool in_git)
{
    if (in_git && !shielding->launch->git_writable)
        return true;
    if (in_git && folder->class == PATH_GUARDED)
        return !holds_ordinary(folder);
    return folder->class != PATH_ORDINARY;
}

static void shield_children(struct shielding *shielding, const struct entry *folder, struct level *level);

static void shield_folder(struct shielding *shielding, const struct entry *folder, struct level *parent)
{
    if (is_covered(shielding)) {
        pin(shielding, parent);
        return;
    }
    if (folder->opaque || !path_is_readable(folder->class)) {
        shield(shielding, parent, STEP_MASK_FOLDER);
        return;
    }
    struct level level = {parent, shielding->path.len, false, parent->read_only, parent->in_git || is_git_name(folder)};
    if (writable_is_granted(shielding->layout, shielding->launch, buf_string(&shielding->path))) {
        level.fixed = true;
        level.read_only = false;
    }
    if (!level.read_only && folder_needs_seal(shielding, folder, level.in_git)) {
        shield(shielding, parent, STEP_SEAL);
        level.read_only = true;
    }
    shield_children(shielding, folder, &level);
}

static void shield_file(struct shielding *shielding, const struct entry *file, struct level *parent)
{
    struct identity storage;
    struct view identity = identity_of(&storage, file);
    /* Rules go by the resolved path, so a link is only kept in place: its target has a class of its own. */
    bool link = S_ISLNK(file->stamp.mode);
    bool unreadable = map_has(&shielding->unreadable, identity) || (shielding->blind && file->stamp.linked);
    if (unreadable && !link)
        shield(shielding, parent, STEP_MASK_FILE);
    else if (!parent->read_only && (unreadable || is_git_name(file) || map_has(&shielding->unwritable, identity)))
        shield(shielding, parent, link ? STEP_SEAL_LINK : STEP_SEAL);
}

static bool is_plain_file(const struct shielding *shielding, const struct entry *entry)
{
    return !S_ISDIR(entry->stamp.mode) && !shielding->sieve[entry->stamp.inode % SIEVE_SIZE] && !shielding->blind &&
           entry->name[0] != '.';
}

static void shield_children(struct shielding *shielding, const struct entry *folder, struct level *level)
{
    for (size_t i = 0; i < folder->child_count; i++) {
        const struct entry *child = &folder->children[i];
        if (is_plain_file(shielding, child))
            continue;
        size_t length = listing_descend(&shielding->path, child->name);
        (S_ISDIR(child->stamp.mode) ? shield_folder : shield_file)(shielding, child, level);
        buf_truncate(&shielding->path, length);
    }
}

void shields_plan(struct plan *plan, const struct listing *listing, const struct layout *layout,
                  const struct launch *launch)
{
    struct shielding shielding = {.plan = plan, .launch = launch, .layout = layout, .root_steps = plan->step_count};
    for (size_t i = 0; i < layout->root_count; i++)
        collect_identities(&shielding, &listing->roots[i]);
    for (size_t i = 0; i < layout->root_count; i++) {
        bool writable = launch->access == ACCESS_DIRECT && (i == 0 || launch->git_writable);
        struct level level = {.fixed = true, .read_only = !writable, .in_git = i > 0};
        buf_append_string(&shielding.path, layout->roots[i].path);
        shield_children(&shielding, &listing->roots[i], &level);
        buf_free(&shielding.path);
    }
    map_free(&shielding.unreadable, NULL);
    map_free(&shielding.unwritable, NULL);
}
