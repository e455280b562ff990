#include "sandbox/tree/repository/missing.h"

#include "core/os/file.h"
#include "sandbox/tree/draft/drafting.h"
#include "sandbox/tree/repository/committed.h"
#include "sandbox/tree/repository/copy.h"
#include "sandbox/tree/repository/keeping.h"
#include "sandbox/tree/repository/repository.h"
#include "sandbox/tree/state.h"
#include "sandbox/tree/workspace/read.h"

#include <fcntl.h>

struct restoring {
    struct tree *tree;
    struct revision *revision;
    struct map folders; /* those that have their base already */
};

bool missing_note(struct generation *behind, const char *folder, const struct generation *generation, struct error *err)
{
    generation_free(behind);
    for (size_t i = 0; i < generation->count; i++)
        if (*generation->entries[i].held &&
            !((behind->count || generation_begin(behind, folder, generation->store, err)) &&
              generation_adopt(behind, generation, &generation->entries[i], err)))
            return false;
    return true;
}

/* The folders above a file that was there before the commits were there too, so the draft has not made them. */
static void missing_rebase_folders(struct restoring *restoring, const char *name)
{
    for (struct view above = view_of(name); (above.len = path_parent_length(above));) {
        const struct draft_path *folder = manifest_find(&restoring->tree->draft->manifest, above);
        if (!folder || !held_is_pending(&folder->held) || folder->held.now.kind != NODE_FOLDER ||
            folder->held.base.kind == NODE_FOLDER || map_has(&restoring->folders, above))
            continue;
        struct held held = folder->held;
        held.base = held.now;
        (void)map_slot(&restoring->folders, above);
        revision_add(restoring->revision, folder->name, &held, LAYER_KEEP);
    }
}

static void missing_rebase(void *context, const char *name, struct committed_file *file)
{
    struct restoring *restoring = context;
    const struct node *before = &file->before.node;
    const struct buf *text = &file->before.text;
    struct tree *tree = restoring->tree;
    struct held held = *manifest_held(&tree->draft->manifest, name);
    bool added = before->kind == NODE_ABSENT;
    if (held.kind != HELD_SOURCE || held.unbased || held.now.kind == NODE_FOLDER ||
        (added ? held.now.kind != NODE_ABSENT || held.base.kind == NODE_FOLDER : !before->digest.hex[0]) ||
        !workspace_may_read(tree->workspace, &tree->rules, name, false))
        return;
    const struct place place = drafting_place(name, false);
    struct reading now = {0};
    if (held.now.kind == NODE_FILE && held.now.size <= DRAFT_MAX_MERGED &&
        workspace_read(&tree->view, &now, &place, 1, &tree->rules, &(struct error){0}))
        committed_match_line_ends(file, buf_view(&now.bytes));
    buf_free(&now.bytes);
    held.base = *before;
    held.since_ns = 0;
    /* Git knows only whether a file is a program. */
    if (held.now.kind == before->kind && !((held.now.mode ^ before->mode) & S_IXUSR))
        held.base.mode = held.now.mode;
    if (!added && text->len == before->size)
        (void)drafting_keep_text(tree, buf_view(text));
    if (!added)
        missing_rebase_folders(restoring, name);
    revision_add(restoring->revision, name, &held, held.now.kind == NODE_ABSENT ? LAYER_WHITEOUT : LAYER_KEEP);
}

void missing_restore(struct tree *tree, const struct generation *behind, const struct generation *now)
{
    AUTO_REVISION struct revision revision = revision_new("catch_up");
    struct restoring restoring = {.tree = tree, .revision = &revision};
    const struct committed_search search = {&tree->draft->manifest.paths, missing_rebase, &restoring};
    for (size_t i = 0; i < behind->count; i++) {
        const struct site *site = &behind->entries[i].site;
        const struct generation_entry *entry = generation_find(now, site);
        AUTO_FREE char *base = generation_path(behind, site, GENERATION_BASE);
        AUTO_FREE char *real = generation_path(behind, site, "real");
        AUTO_FREE char *job = generation_path(behind, site, "job");
        AUTO_FREE char *store = generation_store_path(behind, site);
        uint64_t stamp;
        if (!*behind->entries[i].held || (entry && *entry->held))
            continue;
        if (copy_real(&stamp, real, COPY_TRUSTED, site, tree->layout, &(struct error){0}))
            committed_compare(tree->workspace, (struct carrier_question){NULL, site, job, base, real, .store = store},
                              &search);
        (void)!tree_remove(AT_FDCWD, real, NULL);
    }
    map_free(&restoring.folders, NULL);
    (void)!(revision.count && drafting_commit(tree, &revision, true, &(struct error){0}));
}

void repository_prepare_drop(struct tree *tree)
{
    AUTO_GENERATION struct generation current = {0};
    if (keeping_read(&current, tree, NULL))
        missing_restore(tree, &current, &(struct generation){0});
}
