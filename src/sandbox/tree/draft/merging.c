#include "sandbox/tree/draft/merging.h"

#include "sandbox/tree/state.h"
#include "sandbox/tree/workspace/change.h"
#include "sandbox/tree/workspace/git_reader.h"
#include "sandbox/tree/workspace/node.h"
#include "sandbox/tree/workspace/read.h"

#include <stdlib.h>

struct merging merging_new(struct tree *tree, const char *kind)
{
    return (struct merging){.tree = tree, .revision = revision_new(kind)};
}

void merging_free(struct merging *merging)
{
    for (size_t i = 0; i < merging->content_count; i++) {
        change_free(merging->contents[i]);
        free(merging->contents[i]);
    }
    free(merging->contents);
    map_free(&merging->named, NULL);
    revision_free(&merging->revision);
}

static bool merging_claim(struct merging *merging, const char *name)
{
    bool named = map_has(&merging->named, view_of(name));
    (void)map_slot(&merging->named, view_of(name));
    return !named;
}

static struct held merging_rebased(struct merging *merging, const struct draft_path *path, const struct node *real)
{
    struct held held = path->held;
    if (!merging->now_ns)
        merging->now_ns = drafting_now_ns(merging->tree);
    held.base = *real;
    held.since_ns = merging->now_ns;
    held.unbased = false;
    return held;
}

static const char *merging_rebase(struct merging *merging, const struct draft_path *path, const struct node *real)
{
    const struct held held = merging_rebased(merging, path, real);
    drafting_keep_base(merging->tree, path->name, &held);
    if (merging_claim(merging, path->name))
        revision_add(&merging->revision, path->name, &held, held.now.kind == NODE_ABSENT ? LAYER_WHITEOUT : LAYER_KEEP);
    return NULL;
}

/* `form` gives the kind and the mode. */
static void merging_put(struct merging *merging, const struct draft_path *path, const struct node *real,
                        struct view text, const struct node *form)
{
    struct held held = merging_rebased(merging, path, real);
    held.now = (struct node){.kind = form->kind,
                             .mode = form->mode,
                             .size = text.len,
                             .digest = digest_of(text),
                             .modified_ns = merging->now_ns};

    struct change *content = memory_new(1, sizeof *content);
    *content = (struct change){.place.name = string_copy(path->name), .after = held.now};
    buf_append(&content->content, text);
    merging->contents = memory_grow(merging->contents, merging->content_count, sizeof(struct change *));
    merging->contents[merging->content_count++] = content;
    drafting_keep_base(merging->tree, path->name, &held);
    if (merging_claim(merging, path->name))
        revision_add(&merging->revision, path->name, &held, LAYER_OBJECT)->from = content;
}

static bool merging_read_real(struct buf *text, struct tree *tree, const char *name, const struct node *real)
{
    const struct draft_path as_base = {.name = drafting_place(name, false).name, .held.base = *real};
    return real->kind == NODE_FILE && real->size <= WORKSPACE_MAX_FILE && drafting_load_base(text, tree, &as_base);
}

bool merging_ask(struct buf *merged, struct tree *tree, const struct buf *const sides[3], bool markers)
{
    AUTO_BUF struct buf texts = {0};
    for (size_t i = 0; i < 3; i++)
        field_add(&texts, buf_view(sides[i]));
    if (markers)
        field_add(&texts, VIEW("markers"));
    return workspace_ask_git(tree->workspace, merged, &(struct git_question){.job = "merge", .input = buf_view(&texts)},
                             NULL);
}

static bool merging_merge_texts(struct buf *merged, struct tree *tree, const struct draft_path *path,
                                const struct node *real, bool forcing)
{
    const struct held *held = &path->held;
    AUTO_BUF struct buf base = {0};
    AUTO_BUF struct buf drafted = {0};
    AUTO_BUF struct buf edited = {0};
    bool based = !held->unbased && held->base.kind == NODE_FILE;
    if (based && node_same_content(&held->base, &held->now))
        return merging_read_real(merged, tree, path->name, real);
    if (!drafting_load(&drafted, tree, path, WORKSPACE_MAX_FILE))
        return false;
    if ((based && node_same_content(&held->base, real)) || node_same_content(&held->now, real)) {
        buf_append(merged, buf_view(&drafted));
        return true;
    }
    if ((!(based && drafting_load_base(&base, tree, path)) && !forcing) || drafted.len > DRAFT_MAX_MERGED ||
        real->size > DRAFT_MAX_MERGED || !merging_read_real(&edited, tree, path->name, real))
        return false;
    return merging_ask(merged, tree, (const struct buf *const[]){&base, &drafted, &edited}, forcing);
}

static bool merging_merge(struct merging *merging, const struct draft_path *path, const struct node *real, bool forcing)
{
    const struct held *held = &path->held;
    AUTO_BUF struct buf merged = {0};
    if (held->now.kind != NODE_FILE || real->kind != NODE_FILE ||
        !merging_merge_texts(&merged, merging->tree, path, real, forcing))
        return false;
    bool own_mode = held->unbased || held->base.kind != NODE_FILE || held->now.mode != held->base.mode;
    merging_put(merging, path, real, buf_view(&merged), own_mode ? &held->now : real);
    return true;
}

/* Whether the real folder holds something that the draft does not know of. */
static bool merging_has_gained(struct tree *tree, const char *name)
{
    const struct place place = drafting_place(name, true);
    AUTO_STRINGS struct strings leaves = {0};
    if (!workspace_entries(tree->workspace, &leaves, &place, &(struct error){0}))
        return true;
    for (size_t i = 0; i < leaves.count; i++) {
        AUTO_FREE char *inner = path_join(name, leaves.items[i]);
        if (manifest_held(&tree->draft->manifest, inner)->kind == HELD_NONE)
            return true;
    }
    return false;
}

/* A removed folder comes back, with those above it, and what was removed from it stays so. */
static const char *merging_revive(struct merging *merging, const struct draft_path *path)
{
    const struct manifest *manifest = &merging->tree->draft->manifest;
    for (int adding = 0; adding <= 1; adding++)
        for (struct view name = view_of(path->name); name.len; name.len = path_parent_length(name)) {
            const struct draft_path *folder = manifest_find(manifest, name);
            if (folder->held.kind == HELD_NONE || folder->held.now.kind == NODE_FOLDER)
                continue;
            if (folder->held.now.kind != NODE_ABSENT)
                return "you put files in this folder, which the draft replaces";
            if (adding && merging_claim(merging, folder->name))
                revision_add(&merging->revision, folder->name, NULL, LAYER_FOLDER)->mode =
                    folder->held.base.mode | 0500;
        }
    return NULL;
}

static const char *merging_name_conflict(const struct held *held, const struct node *real)
{
    if (held->unbased)
        return "you changed it while a command of the draft's did";
    if (real->kind == NODE_ABSENT)
        return "you removed it, and the draft changes it";
    if (held->now.kind == NODE_ABSENT)
        return "you changed it, and the draft removes it";
    if (held->now.size > DRAFT_MAX_MERGED || real->size > DRAFT_MAX_MERGED)
        return "you changed it too, and it is too large to merge";
    return held->base.kind == NODE_ABSENT ? "you and the draft both added it"
                                          : "you and the draft changed the same part";
}

static const char *merging_advance(struct merging *merging, const struct draft_path *path, const struct node *real,
                                   bool forcing)
{
    const struct held *held = &path->held;
    if (real->kind == NODE_FOLDER && held->now.kind != NODE_FOLDER && held->base.kind == NODE_FOLDER &&
        merging_has_gained(merging->tree, path->name))
        return merging_revive(merging, path);
    if (!held->unbased && node_same(real, &held->base))
        return NULL;
    if (!held_is_pending(held) || node_same(real, &held->now)) {
        if (merging_claim(merging, path->name))
            drafting_release(&merging->revision, &merging->tree->draft->manifest, path);
        return NULL;
    }
    if (merging_merge(merging, path, real, forcing))
        return NULL;
    /* Only a mode differs, or what the draft replaces with something of another kind has gone anyway. */
    bool harmless = (real->kind == NODE_FOLDER && held->now.kind == NODE_FOLDER) ||
                    (!held->unbased && node_same_content(real, &held->base)) ||
                    (real->kind == NODE_ABSENT && (held->base.kind != held->now.kind || held->now.kind == NODE_FOLDER));
    return harmless || forcing ? merging_rebase(merging, path, real) : merging_name_conflict(held, real);
}

/* The draft has put something other than a plain folder above `name`. */
static bool merging_is_covered(const struct manifest *manifest, const char *name)
{
    for (struct view above = view_of(name); (above.len = path_parent_length(above));) {
        const struct draft_path *folder = manifest_find(manifest, above);
        if (folder && folder->held.kind != HELD_NONE && folder->held.now.kind != NODE_FOLDER)
            return true;
    }
    return false;
}

/* The real file is as it was before the draft followed it, so the draft's is too. */
static bool merging_return(struct merging *merging, const struct draft_path *path, const struct node *real)
{
    const struct former *former = path->former;
    if (!former || !node_same(real, &former->base) || merging_is_covered(&merging->tree->draft->manifest, path->name))
        return false;
    struct draft_path restored = {.name = path->name,
                                  .held = {.kind = HELD_SOURCE,
                                           .now = former->now,
                                           .authored = former->authored,
                                           .left = true,
                                           .attributes = path->held.attributes}};
    if (former->now.kind == NODE_ABSENT)
        return !merging_rebase(merging, &restored, real);
    AUTO_BUF struct buf text = {0};
    restored.held.base = former->now;
    if (!drafting_load_base(&text, merging->tree, &restored))
        return false;
    merging_put(merging, &restored, real, buf_view(&text), &former->now);
    return true;
}

/* What to remember of a path that is about to follow the real file; or NULL. */
static struct former *merging_remember(struct tree *tree, const struct draft_path *path)
{
    const struct held *held = &path->held;
    if (path->former)
        return former_copy(path->former);
    AUTO_BUF struct buf text = {0};
    bool worth = held_is_pending(held) && !held->unbased && held->base.kind != NODE_FOLDER &&
                 held->now.kind != NODE_FOLDER &&
                 (held->now.kind == NODE_ABSENT ||
                  (drafting_load(&text, tree, path, WORKSPACE_MAX_FILE) && drafting_keep_text(tree, buf_view(&text))));
    return worth ? former_copy(&(struct former){held->base, held->now, held->authored}) : NULL;
}

struct former *merging_carry_former(struct tree *tree, const struct change *change)
{
    const struct draft_path *path = manifest_find(&tree->draft->manifest, view_of(change->place.name));
    if (!path || !path->former || path->former->now.kind != NODE_FILE || path->former->now.size > DRAFT_MAX_MERGED ||
        change->before.kind != NODE_FILE || change->before.size > DRAFT_MAX_MERGED || change->after.kind != NODE_FILE)
        return NULL;
    struct former former = *path->former;
    const struct draft_path remembered = {.name = path->name, .held.base = former.now};
    AUTO_BUF struct buf before = {0};
    AUTO_BUF struct buf after = {0};
    AUTO_BUF struct buf kept = {0};
    AUTO_BUF struct buf merged = {0};
    if (!(path->held.kind == HELD_SOURCE ? drafting_load(&before, tree, path, DRAFT_MAX_MERGED)
                                         : merging_read_real(&before, tree, path->name, &change->before)) ||
        !change_load(&after, change, DRAFT_MAX_MERGED, NULL) || !drafting_load_base(&kept, tree, &remembered) ||
        !merging_ask(&merged, tree, (const struct buf *const[]){&before, &after, &kept}, false) ||
        !drafting_keep_text(tree, buf_view(&merged)))
        return NULL;
    former.now.size = merged.len;
    former.now.digest = digest_of(buf_view(&merged));
    if (change->after.mode != change->before.mode)
        former.now.mode = change->after.mode;
    return former_copy(&former);
}

const char *merging_follow(struct merging *merging, const struct draft_path *path, const struct node *real,
                           bool forcing)
{
    struct revision *revision = &merging->revision;
    size_t count = revision->count;
    if (merging_return(merging, path, real) || path->held.kind != HELD_SOURCE)
        return NULL;
    const char *conflict = merging_advance(merging, path, real, forcing);
    if (!forcing && revision->count == count + 1 && string_equal(revision->items[count].name, path->name))
        revision->items[count].former = merging_remember(merging->tree, path);
    return conflict;
}

void merging_withdraw(struct merging *merging, const struct draft_path *path)
{
    struct tree *tree = merging->tree;
    const struct manifest *manifest = &tree->draft->manifest;
    const struct place place = drafting_place(path->name, false);
    struct node real = {0};
    AUTO_BUF struct buf text = {0};
    (void)!workspace_examine(tree->workspace, &real, &place, &(struct error){0});
    const struct draft_path plain = {.name = path->name, .held.kind = HELD_SOURCE};
    if (path->held.kind == HELD_SOURCE && manifest->units && merging_read_real(&text, tree, path->name, &real))
        merging_put(merging, &plain, &real, buf_view(&text), &real);
    else if (merging_claim(merging, path->name))
        revision_add(&merging->revision, path->name, NULL,
                     real.kind == NODE_FOLDER && path->held.kind == HELD_SOURCE ? LAYER_FOLDER : LAYER_NOTHING)
            ->mode = real.mode | 0500;
}

bool merging_withdraw_within(struct merging *merging, const struct draft_path *path, struct error *err)
{
    const struct manifest *manifest = &merging->tree->draft->manifest;
    for (struct view above = view_of(path->name); (above.len = path_parent_length(above));) {
        const struct draft_path *folder = manifest_find(manifest, above);
        if (folder->held.kind == HELD_NONE || folder->held.now.kind == NODE_FOLDER || map_has(&merging->named, above))
            continue;
        if (folder->held.kind == HELD_OUTPUT || merging_revive(merging, folder))
            return error_set(err, ERROR_USAGE, "%s can only be dropped with %s", path->name, folder->name);
    }
    merging_withdraw(merging, path);
    return true;
}
