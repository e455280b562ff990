#include "sandbox/tree/draft/drafting.h"

#include "core/os/clock.h"
#include "core/os/descriptor.h"
#include "core/os/file.h"
#include "core/os/loop.h"
#include "sandbox/tree/draft/label.h"
#include "sandbox/tree/draft/layering.h"
#include "sandbox/tree/draft/ranges.h"
#include "sandbox/tree/draft/telling.h"
#include "sandbox/tree/reads/head.h"
#include "sandbox/tree/state.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/change.h"
#include "sandbox/tree/workspace/read.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *drafting_shelf(const struct tree *tree)
{
    return string_format("%s/%.32s", tree->folders.drafts, digest_of(view_of(tree->layout->roots[0].path)).hex);
}

struct draft *drafting_open(struct tree *tree, const char *id)
{
    if (!id || !*id || id[strspn(id, "abcdefghijklmnopqrstuvwxyz0123456789-")])
        return NULL;
    AUTO_FREE char *shelf = drafting_shelf(tree);
    struct draft *draft = memory_new(1, sizeof *draft);
    *draft = (struct draft){.tree = tree, .id = string_copy(id), .label = -1};
    manifest_open(&draft->manifest, path_join(shelf, id), &tree->layout->roots[0]);
    return draft;
}

void drafting_close(struct draft *draft)
{
    if (!draft)
        return;
    if (draft->listening)
        outside_leave(draft->tree, &draft->outside);
    watch_cancel(&draft->stirring);
    telling_free(draft->telling);
    manifest_close(&draft->manifest);
    fd_close(&draft->label);
    strings_free(&draft->unreadable);
    free(draft->paused);
    free(draft->id);
    free(draft);
}

bool drafting_has_layer(const struct tree *tree)
{
    return tree->draft && tree->draft->manifest.sources + tree->draft->manifest.units > 0;
}

void drafting_enter(struct tree *tree, struct draft *draft)
{
    tree->draft = draft;
    workspace_view(&tree->view, tree->workspace, drafting_has_layer(tree) ? draft->manifest.layer : 0);
}

static bool drafting_update_view(struct tree *tree, bool succeeded)
{
    drafting_enter(tree, tree->draft);
    label_hold(tree);
    return succeeded;
}

bool drafting_refresh(struct tree *tree, struct error *err)
{
    return !tree->draft || drafting_update_view(tree, manifest_refresh(&tree->draft->manifest, err));
}

bool drafting_lock(struct tree *tree, bool create, struct error *err)
{
    return drafting_update_view(tree, manifest_lock(&tree->draft->manifest, create, err));
}

void drafting_unlock(struct tree *tree)
{
    manifest_unlock(&tree->draft->manifest);
}

bool drafting_commit(struct tree *tree, struct revision *revision, bool durable, struct error *err)
{
    const struct manifest *manifest = &tree->draft->manifest;
    /* The person may have switched branch meanwhile. Whether the draft follows is for pausing_decide to say. */
    bool stays = (json_get(revision->facts, "step") || json_is(revision->facts, "kind", "catch_up")) &&
                 (manifest->sources || manifest->formers) && manifest->branch;
    if (!json_get(revision->facts, "branch")) {
        head_read(tree);
        json_set_view(revision->facts, "branch", stays ? view_of(manifest->branch) : head_branch(tree));
    }
    drafting_stir(tree);
    return drafting_update_view(tree, manifest_commit(&tree->draft->manifest, revision, durable, err));
}

bool drafting_remove(struct tree *tree, struct error *err)
{
    drafting_stir(tree);
    return drafting_update_view(tree, manifest_remove(&tree->draft->manifest, err));
}

/* A draft has two bytes of the folder of all drafts to lock, so that it can be held before it exists. */
static int64_t drafting_place_of_hold(const struct draft *draft)
{
    AUTO_FREE char *start = string_format("%.14s", digest_of(view_of(draft->manifest.folder)).hex);
    return strtoll(start, NULL, 16) * 2;
}

int drafting_hold(const struct tree *tree)
{
    label_renew(tree);
    AUTO_FD int folder = open(tree->folders.drafts, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool held = folder >= 0 && ranges_share(folder, drafting_place_of_hold(tree->draft), 1 + drafting_has_layer(tree));
    return held ? fd_take(&folder) : -1;
}

static bool drafting_has_hold(const struct tree *tree, int byte)
{
    AUTO_FD int folder = open(tree->folders.drafts, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return folder >= 0 && ranges_is_shared(folder, drafting_place_of_hold(tree->draft) + byte);
}

bool drafting_is_held(const struct tree *tree)
{
    return tree->draft && drafting_has_hold(tree, 0);
}

bool drafting_is_mounted(const struct tree *tree)
{
    return drafting_has_layer(tree) && drafting_has_hold(tree, 1);
}

static void drafting_on_stirred(void *context, int detail)
{
    (void)detail;
    struct draft *draft = context;
    draft->stirring = NULL;
    telling_catch_up(draft->tree);
}

void drafting_stir(struct tree *tree)
{
    struct draft *draft = tree->draft;
    if (draft && draft->live && !draft->stirring)
        draft->stirring = loop_timer(tree->loop, 0, drafting_on_stirred, draft);
}

int64_t drafting_now_ns(const struct tree *tree)
{
    struct stat status;
    if (utimensat(AT_FDCWD, tree->folders.drafts, NULL, 0) == 0 && stat(tree->folders.drafts, &status) == 0)
        return status_changed_ns(&status);
    return clock_wall_ms() * NS_PER_MS;
}

struct place drafting_place(const char *name, bool folder)
{
    /* A place's text is not constant only because other places own theirs. */
    union {
        const char *lent;
        char *text;
    } borrowed = {name};
    return (struct place){0, borrowed.text, borrowed.text, folder};
}

bool drafting_read_real(struct buf *text, struct tree *tree, const char *name, const struct node *node)
{
    const struct place place = drafting_place(name, false);
    struct reading reading = {0};
    bool same = workspace_may_read(tree->workspace, &tree->rules, name, false) &&
                workspace_read(tree->workspace, &reading, &place, 1, &tree->rules, &(struct error){0}) &&
                digest_equal(&reading.node.digest, &node->digest);
    if (same)
        buf_append(text, buf_view(&reading.bytes));
    buf_free(&reading.bytes);
    return same;
}

/* Not synced. A copy is checked against its digest, and without one the merge is a conflict. */
static bool drafting_write_copy(const char *path, struct view text)
{
    AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    bool written = fd >= 0 && fd_write_all(fd, text, path, NULL);
    if (!written)
        unlink(path);
    return written;
}

bool drafting_keep_text(struct tree *tree, struct view text)
{
    AUTO_FREE char *copy = manifest_path(&tree->draft->manifest, "bases", digest_of(text).hex);
    return drafting_write_copy(copy, text);
}

void drafting_keep_base(struct tree *tree, const char *name, const struct held *held)
{
    if (held->base.kind != NODE_FILE || held->now.kind != NODE_FILE || held->base.size > DRAFT_MAX_MERGED ||
        node_same_content(&held->base, &held->now))
        return;
    AUTO_FREE char *path = manifest_path(&tree->draft->manifest, "bases", held->base.digest.hex);
    AUTO_BUF struct buf text = {0};
    struct stat status;
    if ((stat(path, &status) == 0 && (uint64_t)status.st_size == held->base.size) ||
        !drafting_read_real(&text, tree, name, &held->base))
        return;
    (void)drafting_write_copy(path, buf_view(&text));
}

bool drafting_load_base(struct buf *text, struct tree *tree, const struct draft_path *path)
{
    const struct node *base = &path->held.base;
    AUTO_FREE char *copy = manifest_path(&tree->draft->manifest, "bases", base->digest.hex);
    AUTO_BUF struct buf kept = {0};
    struct digest found =
        file_read(&kept, copy, WORKSPACE_MAX_FILE, NULL) ? digest_of(buf_view(&kept)) : (struct digest){0};
    if (!digest_equal(&found, &base->digest))
        return drafting_read_real(text, tree, path->name, base);
    buf_append(text, buf_view(&kept));
    return true;
}

bool drafting_load(struct buf *text, struct tree *tree, const struct draft_path *path, size_t cap)
{
    AUTO_FREE char *source = manifest_path(&tree->draft->manifest, "layer", path->name);
    const struct change change = {.place = drafting_place(path->name, false), .source = source};
    size_t start = text->len;
    if (!change_load(text, &change, cap, NULL))
        return false;
    struct digest found = digest_of(view_from(buf_view(text), start));
    return digest_equal(&found, &path->held.now.digest);
}

/* A folder may still hold other things of the draft's. Within output, the real file may be covered. */
void drafting_release(struct revision *revision, const struct manifest *manifest, const struct draft_path *path)
{
    struct view parent = {path->name, path_parent_length(view_of(path->name))};
    bool covers = manifest_find_unit(manifest, path->name) && layering_is_within_opaque(manifest, parent);
    bool stays = path->held.kind == HELD_SOURCE && (path->held.now.kind == NODE_FOLDER || covers);
    revision_add(revision, path->name, NULL, stays ? LAYER_KEEP : LAYER_NOTHING);
}

bool drafting_shows(const struct draft_path *path)
{
    const struct held *held = &path->held;
    bool comes = held->base.kind == NODE_ABSENT && held->now.kind == NODE_FOLDER && path->sources_below;
    bool goes =
        held->base.kind == NODE_FOLDER && held->now.kind == NODE_ABSENT && path->sources_below + path->units_below;
    return held_is_pending(held) && (path->conflict || !(comes || goes));
}
