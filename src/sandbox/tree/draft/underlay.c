#include "sandbox/tree/draft/underlay.h"

#include "sandbox/tree/draft/catch_up.h"
#include "sandbox/tree/draft/telling.h"
#include "sandbox/tree/state.h"
#include "sandbox/tree/workspace/traversal.h"

#include <stdlib.h>

void underlay_free(struct draft_underlay *prepared)
{
    free(prepared->layer);
}

static void underlay_note(struct draft *draft, const char *name)
{
    if (!strings_contain(&draft->unreadable, name))
        strings_add(&draft->unreadable, name);
}

/* A hidden name that the model's own command has made holds nothing that it could not have printed, and a mask would
 * break the next build. */
static bool underlay_needs_mask(struct tree *tree, const struct draft_path *unit, const char *name, bool folder)
{
    return !workspace_may_read(tree->workspace, &tree->rules, name, folder) &&
           (unit->held.typed || workspace_classify(tree->workspace, &tree->rules, name, folder, NULL) == PATH_DENIED);
}

/* The manifest does not know the names in output. A folder that cannot be entered could hold anything. */
static void underlay_classify_within(struct tree *tree, const struct draft_path *unit)
{
    CLEANUP(traversal_release) struct traversal walk = {0};
    if (!traversal_start(&walk, &(struct root){.fd = tree->draft->manifest.layer}, unit->name, unit->name))
        return;
    for (struct traversal_entry entry; traversal_next(&walk, &entry);) {
        bool folder = entry.kind == NODE_FOLDER;
        if (underlay_needs_mask(tree, unit, entry.name, folder) || (folder && !traversal_enter(&walk, &entry)))
            underlay_note(tree->draft, entry.name);
    }
}

static void underlay_classify(struct tree *tree, struct draft_path *path)
{
    enum node_kind kind = path->held.now.kind;
    if (kind == NODE_ABSENT || (kind == NODE_FOLDER && path->held.kind != HELD_OUTPUT) ||
        path->classified == path->serial)
        return;
    path->classified = path->serial;
    if (!workspace_may_read(tree->workspace, &tree->rules, path->name, kind == NODE_FOLDER))
        underlay_note(tree->draft, path->name);
    else if (kind == NODE_FOLDER)
        underlay_classify_within(tree, path);
}

/* A command may create a hidden file, and the policy may have become stricter since the draft took one. */
const struct strings *underlay_find_unreadable(struct tree *tree)
{
    struct draft *draft = tree->draft;
    if (manifest_restarts(&draft->manifest, &draft->classified)) {
        size_t position = 0;
        strings_free(&draft->unreadable);
        for (const struct map_entry *entry; (entry = map_next(&draft->manifest.paths, &position));)
            underlay_classify(tree, entry->value);
    }
    for (struct draft_path *path; (path = manifest_next(&draft->manifest, &draft->classified));)
        underlay_classify(tree, path);
    strings_sort(&draft->unreadable);
    return &draft->unreadable;
}

bool underlay_prepare(struct draft_underlay *prepared, struct tree *tree, struct error *err)
{
    struct draft *draft = tree->draft;
    if (!draft)
        return true;
    /* Each `exec` is the person's own word that work goes on here, as a prompt is. */
    if (!catch_up(tree, string_equal(draft->id, DRAFT_OF_EXEC) ? CATCH_UP_TO_FOLLOW : CATCH_UP_TO_STEP, err))
        return false;
    telling_warn(tree);
    return underlay_describe(prepared, tree, err);
}

bool underlay_describe(struct draft_underlay *prepared, struct tree *tree, struct error *err)
{
    struct draft *draft = tree->draft;
    if (!draft)
        return true;
    int hold = drafting_hold(tree);
    if (hold < 0)
        return error_errno(err, "cannot lock the draft in %s", tree->folders.drafts);
    if (drafting_has_layer(tree)) {
        (void)underlay_find_unreadable(tree);
        prepared->layer = manifest_path(&draft->manifest, "layer", "");
    }
    prepared->underlay = (struct underlay){
        prepared->layer, &tree->view.layout.roots[0], &draft->unreadable, draft->manifest.serial, hold, tree};
    return true;
}
