#include "sandbox/tree/git/git_view.h"

#include "core/os/descriptor.h"
#include "sandbox/reader/git/view_order.h"
#include "sandbox/tree/draft/underlay.h"
#include "sandbox/tree/masks/mask_orders.h"
#include "sandbox/tree/masks/shelter.h"
#include "sandbox/tree/repository/repository.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/deputy.h"
#include "sandbox/tree/workspace/git_program.h"
#include "sandbox/tree/workspace/git_reader.h"
#include "sandbox/tree/workspace/stack.h"

#include <fcntl.h>
#include <stdlib.h>

/* The stage finds these by name each time. So a path is left out if the worker could put a link in its place. */
static void git_view_add_readable(struct buf *terms, const char *path, const struct strings *changeable)
{
    AUTO_FREE char *real = realpath(path, NULL);
    for (size_t i = 0; real && i < changeable->count; i++)
        if (path_within(real, changeable->items[i]) && !string_equal(real, changeable->items[i]))
            return;
    if (real)
        field_add_tagged(terms, VIEW_READABLE, view_of(real));
}

static void git_view_add_layers(struct buf *terms, const char *folder)
{
    AUTO_FREE char *real = realpath(folder, NULL);
    if (real)
        field_add_tagged(terms, VIEW_LAYERS, view_of(real));
}

void git_view_set_terms(const struct tree *tree, const struct strings *writable, const struct strings *needed)
{
    AUTO_STRINGS struct strings changeable = {0};
    for (size_t i = 0; i < writable->count; i++) {
        char *real = realpath(writable->items[i], NULL);
        if (real)
            strings_take(&changeable, real);
    }
    AUTO_BUF struct buf terms = {0};
    AUTO_FREE char *git_directory = git_reader_directory(tree->layout);
    field_add_tagged(&terms, VIEW_GIT_DIRECTORY, view_of(git_directory));
    for (size_t i = 0; i < tree->layout->root_count; i++) {
        field_add_tagged(&terms, VIEW_ROOT, view_of(tree->layout->roots[i].path));
        git_view_add_readable(&terms, tree->layout->roots[i].path, &changeable);
    }
    for (size_t i = 0; i < needed->count; i++)
        git_view_add_readable(&terms, needed->items[i], &changeable);
    git_view_add_layers(&terms, tree->folders.drafts);
    field_add_tagged(&terms, VIEW_PROGRAM, view_of(git_program_for(tree->workspace->git_on_path, git_directory)));
    if (!shelter_is_needed(tree, tree->folders.caches))
        field_add_tagged(&terms, VIEW_HELPERS, view_of(tree->folders.helpers));
    /* A deputy that is still without terms could be given any, so it then gets none for good. */
    if (!deputy_send(tree->deputy, ERRAND_SET_TERMS, buf_view(&terms), NULL))
        (void)!deputy_send(tree->deputy, ERRAND_SET_TERMS, VIEW(""), NULL);
}

/* The state folder may be reached through a link, and the stage follows none. */
static void git_view_add_source(struct git_view *view, const char *folder)
{
    AUTO_FREE char *real = realpath(folder, NULL);
    field_add_tagged(&view->mounts, VIEW_SOURCE, view_of(real ? real : folder));
}

bool git_view_open(struct git_view *view, struct tree *tree, struct error *err)
{
    AUTO_UNDERLAY struct draft_underlay draft = {0};
    AUTO_STRINGS struct strings masked = {0};
    if (!underlay_describe(&draft, tree, err))
        return false;
    view->hold = draft.underlay.hold;
    /* The repository can lead git anywhere in the workspace, under names that the rules would pass. */
    if (!scans_masked(masks_scans(tree), &draft.underlay, &masked, err))
        return false;
    for (size_t i = 0; i < masked.count; i++)
        field_add(&view->masked, view_of(masked.items[i]));
    if (!repository_show_changed(&view->git, tree, err))
        return false;
    for (size_t root = tree->layout->root_count; root-- > 0;) {
        const char *layers[] = {repository_layer(view->git, root), root ? NULL : draft.underlay.layer,
                                tree->layout->roots[root].path};
        if (!layers[0] && !layers[1])
            continue;
        field_add_tagged(&view->mounts, VIEW_TARGET, view_of(layers[2]));
        for (size_t i = 0; i < COUNT_OF(layers); i++)
            if (layers[i])
                git_view_add_source(view, layers[i]);
    }
    return true;
}

bool git_view_holds_repository(const struct git_view *view, struct tree *tree, const char *folder)
{
    const struct stack files = stack_of(&tree->view.layout.roots[0]);
    const char *layer = repository_layer(view->git, 0);
    AUTO_FREE char *name = path_join(folder, ".git");
    AUTO_FD int top = layer ? open(layer, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    AUTO_FD int drafted = top < 0 ? -1 : beneath_open(top, name, O_DIRECTORY);
    struct stat status;
    return drafted >= 0 || stack_look(&files, name, &status);
}

void git_view_close(struct git_view *view)
{
    buf_free(&view->masked);
    buf_free(&view->mounts);
    repository_release(view->git);
    if (view->hold)
        fd_close(&view->hold);
    *view = (struct git_view){0};
}
