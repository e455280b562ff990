#include "sandbox/tree/draft/fold.h"

#include "sandbox/tree/draft/merging.h"
#include "sandbox/tree/state.h"
#include "sandbox/tree/workspace/change.h"
#include "sandbox/tree/workspace/node.h"
#include "sandbox/tree/workspace/stack.h"

#include <stdlib.h>
#include <string.h>

struct folding fold_new(struct tree *tree, const char *kind)
{
    return (struct folding){.tree = tree, .revision = revision_new(kind)};
}

void fold_free(struct folding *folding)
{
    map_free(&folding->positions, free);
    revision_free(&folding->revision);
}

/* The item for a name, which at first changes nothing. It is valid until the next call. */
static struct revision_item *fold_item(struct folding *folding, const char *name)
{
    void **slot = map_slot(&folding->positions, view_of(name));
    if (!*slot) {
        *slot = memory_new(1, sizeof(size_t));
        *(size_t *)*slot = folding->revision.count;
        revision_add(&folding->revision, name, manifest_held(&folding->tree->draft->manifest, name), LAYER_KEEP);
    }
    return &folding->revision.items[*(size_t *)*slot];
}

static void fold_set_held(struct revision_item *item, struct held held)
{
    char *attributes = string_copy(held.attributes);
    free(item->held.attributes);
    item->held = held;
    item->held.attributes = attributes;
}

void fold_forget(struct folding *folding, const char *name)
{
    if (!map_has(&folding->positions, view_of(name)))
        fold_set_held(fold_item(folding, name), (struct held){0});
}

static enum node_kind fold_real_kind(const struct folding *folding, const char *name)
{
    const struct stack real = stack_of_real(&folding->tree->layout->roots[0]);
    struct stat status;
    if (!stack_look(&real, name, &status))
        return NODE_ABSENT;
    return S_ISDIR(status.st_mode) ? NODE_FOLDER : NODE_FILE;
}

/* Makes the first `length` bytes of `name` a unit, at which `now` stands unless something lies below it. */
static void fold_hold_unit(struct folding *folding, const char *name, size_t length, enum node_kind now)
{
    AUTO_FREE char *root = view_copy((struct view){name, length});
    bool first = !map_has(&folding->positions, view_of(root));
    struct revision_item *item = fold_item(folding, root);
    if (item->held.kind == HELD_SOURCE)
        fold_set_held(item, (struct held){.kind = HELD_OUTPUT,
                                          .base.kind = item->held.base.kind,
                                          .now.kind = NODE_FOLDER,
                                          .since_ns = item->held.since_ns,
                                          .left = folding->left});
    if (item->held.kind == HELD_NONE)
        item->held = (struct held){.kind = HELD_OUTPUT,
                                   .base.kind = fold_real_kind(folding, root),
                                   .now.kind = NODE_FOLDER,
                                   .since_ns = folding->since_ns,
                                   .left = folding->left};
    if (!name[length])
        item->held.now.kind = now;
    else if (first)
        item->held.now.kind = NODE_FOLDER;
    item->held.left = folding->salvaged || (item->held.left && folding->left);
    item->held.typed |= folding->typed;
}

static void fold_set_edit(struct revision_item *item, const struct change *change, bool output)
{
    item->mode = change->after.mode;
    if (change->after.kind == NODE_ABSENT)
        item->edit = LAYER_WHITEOUT;
    else if (change->after.kind != NODE_FOLDER || change->source)
        item->edit = LAYER_OBJECT;
    else if (change->before.kind == NODE_FOLDER)
        item->edit = LAYER_MODE;
    else
        item->edit = output ? LAYER_OPAQUE : LAYER_FOLDER;
    item->from = item->edit == LAYER_OBJECT ? change : NULL;
}

/* Source that equals its base is kept only if it is a file, for its time. */
static void fold_hold_source(struct folding *folding, struct revision_item *item, const struct change *change,
                             const struct node *real)
{
    struct held held = item->held;
    if (held.kind != HELD_SOURCE)
        held = (struct held){
            .kind = HELD_SOURCE, .base = *real, .since_ns = folding->since_ns, .unbased = change->clash != CLASH_NONE};
    held.now = change->after;
    held.authored |= folding->authored;
    held.left = folding->salvaged;
    if (change->attributes)
        held.attributes = change->attributes;
    fold_set_held(item, held_is_pending(&held) || held.now.kind == NODE_FILE ? held : (struct held){0});
    /* The draft removes a file that it had added. One that the person has added meanwhile is not the draft's to cover.
     */
    if (item->held.kind == HELD_NONE && item->edit == LAYER_WHITEOUT)
        item->edit = LAYER_NOTHING;
    drafting_keep_base(folding->tree, item->name, &held);
}

static bool fold_is_output(const struct folding *folding, const struct change *change)
{
    const struct held *held = manifest_held(&folding->tree->draft->manifest, change->place.name);
    bool authored = change->after.kind != NODE_FOLDER && (folding->authored || held->authored);
    return change->unit > 0 && !authored && (held->kind != HELD_SOURCE || !change->place.name[change->unit]) &&
           !(held->authored && change->after.kind == NODE_FOLDER);
}

bool fold_add(struct folding *folding, const struct change *change, struct error *err)
{
    const struct manifest *manifest = &folding->tree->draft->manifest;
    const char *name = change->place.name;
    bool output = fold_is_output(folding, change);
    struct node real = change->before;
    /* What the change found may have been the draft's own. */
    if (!output && manifest_held(manifest, name)->kind != HELD_SOURCE &&
        (manifest_find(manifest, view_of(name)) || manifest_find_unit(manifest, name)) &&
        !workspace_examine(folding->tree->workspace, &real, &change->place, err)) {
        if (err->kind != ERROR_STALE)
            return false;
        real = (struct node){0};
    }
    if (output)
        fold_hold_unit(folding, name, (size_t)change->unit, change->after.kind);
    struct revision_item *item = fold_item(folding, name);
    fold_set_edit(item, change, output);
    if (output)
        return true;
    fold_hold_source(folding, item, change, &real);
    free(item->former);
    item->former = merging_carry_former(folding->tree, change);

    return true;
}

void fold_add_in_place(struct folding *folding, const struct change *change)
{
    const char *name = change->place.name;
    if (change->unit > 0) {
        fold_hold_unit(folding, name, (size_t)change->unit, change->after.kind);
        return;
    }
    struct revision_item *item = fold_item(folding, name);
    fold_hold_source(folding, item, change, &change->before);
    item->mode = change->after.mode;
    if (change->after.kind == NODE_ABSENT || change->after.kind == NODE_FOLDER)
        item->edit = change->after.kind == NODE_ABSENT ? LAYER_WHITEOUT : LAYER_FOLDER;
}

void fold_demote(struct folding *folding, const struct draft_path *path, size_t unit)
{
    folding->since_ns = path->held.since_ns;
    /* What had a mask keeps it. */
    folding->typed = path->held.typed || !workspace_may_read(folding->tree->workspace, &folding->tree->rules,
                                                             path->name, path->held.now.kind == NODE_FOLDER);
    fold_hold_unit(folding, path->name, unit, path->held.now.kind);
    struct revision_item *item = fold_item(folding, path->name);
    if (path->name[unit])
        fold_set_held(item, (struct held){0});
    if (path->held.kind == HELD_SOURCE && path->held.now.kind == NODE_FOLDER && path->held.base.kind != NODE_FOLDER) {
        item->edit = LAYER_OPAQUE;
        item->mode = path->held.now.mode;
    }
}
