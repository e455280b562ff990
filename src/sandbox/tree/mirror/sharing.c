#include "sandbox/tree/mirror/sharing.h"

#include "core/os/file.h"
#include "sandbox/tree/changes/survey.h"
#include "sandbox/tree/draft/underlay.h"
#include "sandbox/tree/mirror/records.h"
#include "sandbox/tree/mirror/writing.h"
#include "sandbox/tree/state.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/traversal.h"

#include <fcntl.h>

#define CHANGED "it has changed, and is too large for the job to follow"

bool sharing_is_large(const struct root *view, const char *name)
{
    CLEANUP(traversal_release) struct traversal walk = {0};
    size_t entries = 0;
    uint64_t bytes = 0;
    if (!traversal_start(&walk, view, name, name))
        return false;
    for (struct traversal_entry entry; traversal_next(&walk, &entry);) {
        struct stat status;
        if (entry.kind == NODE_FOLDER)
            (void)!traversal_enter(&walk, &entry);
        else if (fstatat(entry.folder, entry.leaf, &status, AT_SYMLINK_NOFOLLOW) == 0)
            bytes += (uint64_t)status.st_size;
        if (++entries > MIRROR_MAX_ENTRIES || bytes > MIRROR_MAX_OUTPUT)
            return true;
    }
    return false;
}

static uint64_t sharing_print_one(const struct buf *name, uint64_t inode, unsigned mode)
{
    const uint64_t facts[] = {records_sum(buf_view(name)), inode, mode};
    return records_sum((struct view){(const char *)facts, sizeof facts});
}

/* A write in place does show through an overlay, so only names and inodes count. */
static uint64_t sharing_print_listed(const struct entry *entry, struct buf *name)
{
    if (!entry || ((entry->name[0] == '.' || entry->name[0] == '_') && survey_is_cache(buf_string(name))))
        return 0;
    uint64_t print = sharing_print_one(name, entry->stamp.inode, entry->stamp.mode);
    for (size_t i = 0; i < entry->child_count; i++) {
        size_t length = listing_descend(name, entry->children[i].name);
        print += sharing_print_listed(&entry->children[i], name);
        buf_truncate(name, length);
    }
    return print;
}

static uint64_t sharing_print_real(const struct share *share, const struct entry *listed)
{
    AUTO_BUF struct buf name = {0};
    struct view rest = view_of(share->name);
    for (struct view part; view_split(&rest, '/', &part);) {
        AUTO_FREE char *leaf = view_copy(part);
        listed = listing_find(listed, leaf);
    }
    buf_append_string(&name, share->name);
    return sharing_print_listed(listed, &name);
}

/* A folder of the layer may only lead to a cache, so it counts by what it holds. */
static uint64_t sharing_print_layer(int parent, const char *leaf, struct buf *name, int depth)
{
    struct stat status;
    if (parent < 0 || fstatat(parent, leaf, &status, AT_SYMLINK_NOFOLLOW) != 0 || depth > TRAVERSAL_MAX_DEPTH ||
        ((leaf[0] == '.' || leaf[0] == '_') && survey_is_cache(buf_string(name))))
        return 0;
    if (!S_ISDIR(status.st_mode))
        return sharing_print_one(name, status.st_ino, status.st_mode);
    AUTO_FD int folder = beneath_open(parent, leaf, O_DIRECTORY);
    AUTO_STRINGS struct strings leaves = {0};
    uint64_t print = 0;
    (void)(folder >= 0 && fd_list(&leaves, folder, leaf, NULL));
    for (size_t i = 0; i < leaves.count; i++) {
        size_t length = listing_descend(name, leaves.items[i]);
        print += sharing_print_layer(folder, leaves.items[i], name, depth + 1);
        buf_truncate(name, length);
    }
    return print;
}

static uint64_t sharing_print_draft(const struct share *share, const struct tree *tree)
{
    const struct stack view = stack_of(&tree->view.layout.roots[0]);
    AUTO_STACK struct stack parent = STACK_EMPTY;
    AUTO_BUF struct buf name = {0};
    const char *leaf;
    buf_append_string(&name, share->name);
    if (!stack_open_parent(&parent, &view, share->name, &leaf))
        return 1;
    return sharing_print_layer(parent.folders[STACK_LAYER], leaf, &name, 0);
}

static void sharing_gather(struct mirror *mirror, const struct mirrored *folder, struct buf *name)
{
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(&folder->children, &position));) {
        const struct mirrored *record = entry->value;
        if (!record)
            continue;
        size_t length = listing_descend(name, entry->key);
        if (record->standing == STANDING_SHARED)
            *ARRAY_PUSH(mirror->shares, mirror->share_count) =
                (struct share){.name = view_copy(buf_view(name)), .git = string_equal(entry->key, ".git")};
        sharing_gather(mirror, record, name);
        buf_truncate(name, length);
    }
}

void sharing_begin(struct mirror *mirror)
{
    AUTO_BUF struct buf name = {0};
    sharing_gather(mirror, &mirror->root, &name);
    for (size_t i = 0; i < mirror->share_count; i++)
        mirror->shares[i].draft_print = sharing_print_draft(&mirror->shares[i], mirror->setup.tree);
}

bool mirror_share_git(struct mirror *mirror, const char *name, struct error *err)
{
    struct mirrored *parent = records_find(mirror, (struct view){name, path_parent_length(view_of(name))});
    bool git = string_equal(name, ".git") || view_ends(view_of(name), "/.git");
    if (!git || !parent || parent->kind != NODE_FOLDER || parent->standing != STANDING_COPIED ||
        records_find(mirror, view_of(name)))
        return true;
    struct mirrored *record = *map_slot(&parent->children, VIEW(".git")) = memory_new(1, sizeof *record);
    *record = (struct mirrored){.kind = NODE_FOLDER, .standing = STANDING_SHARED, .mode = S_IRWXU};
    *ARRAY_PUSH(mirror->shares, mirror->share_count) = (struct share){.name = string_copy(name), .git = true};
    AUTO_FD int folder = writing_reach(mirror, view_of(name));
    return folder >= 0 || error_errno(err, "cannot show %s to the job", name);
}

void sharing_suspect(struct mirror *mirror, const char *name)
{
    for (size_t i = 0; i < mirror->share_count; i++) {
        struct share *share = &mirror->shares[i];
        share->suspect |= !*name || path_within(name, share->name) || path_within(share->name, name);
        mirror->shifted |= share->suspect;
    }
}

void sharing_check_draft(struct mirror *mirror)
{
    for (size_t i = 0; i < mirror->share_count; i++) {
        struct share *share = &mirror->shares[i];
        if (share->suspect && !share->git && !strings_contain(&mirror->told, share->name) &&
            sharing_print_draft(share, mirror->setup.tree) != share->draft_print)
            mirror_tell_stale(mirror, share->name, CHANGED);
        share->suspect = false;
    }
}

void mirror_plan(struct mirror *mirror, struct plan *plan, const struct entry *listed)
{
    const char *top = mirror->setup.tree->layout->roots[0].path;
    AUTO_FREE char *copy = path_join(mirror->folder, "copy");
    plan_add(plan, STEP_MIRROR, top, copy);
    for (size_t i = 0; i < mirror->share_count; i++) {
        AUTO_FREE char *path = path_join(top, mirror->shares[i].name);
        plan_add(plan, STEP_SHARE, path, NULL);
        mirror->shares[i].real_print = sharing_print_real(&mirror->shares[i], listed);
    }
}

bool mirror_shares(const struct mirror *mirror, const char *path)
{
    const char *name = path_below(path, mirror->setup.tree->layout->roots[0].path);
    for (size_t i = 0; name && i < mirror->share_count; i++)
        if (path_within(name, mirror->shares[i].name) || path_within(mirror->shares[i].name, name))
            return true;
    return !name;
}

bool mirror_has_shifted(const struct mirror *mirror)
{
    return mirror->shifted;
}

char *mirror_find_unmasked(const struct mirror *mirror, const struct map *applied)
{
    struct tree *tree = mirror->setup.tree;
    if (!mirror->shifted || !drafting_has_layer(tree))
        return NULL;
    const struct stack layer = {{-1, tree->draft->manifest.layer, -1}};
    const struct strings *names = underlay_find_unreadable(tree);
    for (size_t i = 0; i < names->count; i++) {
        AUTO_FREE char *path = path_join(tree->layout->roots[0].path, names->items[i]);
        struct stat status;
        if (mirror_shares(mirror, path) && !map_has(applied, view_of(path)) &&
            stack_look(&layer, names->items[i], &status) && !S_ISLNK(status.st_mode))
            return string_copy(names->items[i]);
    }
    return NULL;
}

void mirror_inspect(struct mirror *mirror, const struct entry *listed)
{
    for (size_t i = 0; !mirror->finished && i < mirror->share_count; i++) {
        const struct share *share = &mirror->shares[i];
        if (!share->git && !strings_contain(&mirror->told, share->name) &&
            sharing_print_real(share, listed) != share->real_print)
            mirror_tell_stale(mirror, share->name, CHANGED);
    }
}
