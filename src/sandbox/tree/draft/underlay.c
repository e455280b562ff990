#include "sandbox/tree/draft/underlay.h"

#include "sandbox/tree/draft/catch_up.h"
#include "sandbox/tree/state.h"

#include <stdlib.h>

void underlay_free(struct draft_underlay *prepared)
{
    free(prepared->layer);
}

static void underlay_classify(struct tree *tree, const struct draft_path *path)
{
    struct strings *unreadable = &tree->draft->unreadable;
    enum node_kind kind = path->held.now.kind;
    if (kind != NODE_ABSENT && kind != NODE_FOLDER &&
        !workspace_may_read(tree->workspace, &tree->rules, path->name, false) &&
        !strings_contain(unreadable, path->name))
        strings_add(unreadable, path->name);
}

/* A command may create a hidden file, and the policy may have become stricter since the draft took one. */
static void underlay_find_unreadable(struct tree *tree)
{
    struct draft *draft = tree->draft;
    if (manifest_restarts(&draft->manifest, &draft->classified)) {
        size_t position = 0;
        strings_free(&draft->unreadable);
        for (const struct map_entry *entry; (entry = map_next(&draft->manifest.paths, &position));)
            underlay_classify(tree, entry->value);
    }
    for (const struct draft_path *path; (path = manifest_next(&draft->manifest, &draft->classified));)
        underlay_classify(tree, path);
}

bool underlay_prepare(struct draft_underlay *prepared, struct tree *tree, struct error *err)
{
    struct draft *draft = tree->draft;
    if (!draft)
        return true;
    /* Each `exec` is the person's own word that work goes on here, as a prompt is. */
    return catch_up(tree, string_equal(draft->id, DRAFT_OF_EXEC) ? CATCH_UP_TO_FOLLOW : CATCH_UP_TO_STEP, err) &&
           underlay_describe(prepared, tree, err);
}

bool underlay_describe(struct draft_underlay *prepared, struct tree *tree, struct error *err)
{
    struct draft *draft = tree->draft;
    if (!draft)
        return true;
    prepared->underlay.serial = draft->manifest.serial;
    prepared->underlay.tree = tree;
    if (!drafting_has_layer(tree))
        return true;
    underlay_find_unreadable(tree);
    int hold = drafting_hold_layer(tree);
    prepared->layer = manifest_path(&draft->manifest, "layer", "");
    prepared->underlay = (struct underlay){prepared->layer,        &tree->view.layout.roots[0], &draft->unreadable,
                                           draft->manifest.serial, hold < 0 ? 0 : hold,         tree};
    return hold >= 0 || error_errno(err, "cannot open the draft's layer in %s", draft->manifest.folder);
}
