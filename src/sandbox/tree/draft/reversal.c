#include "sandbox/tree/draft/reversal_plan.h"

#include "core/os/file.h"
#include "sandbox/tree/draft/linking.h"
#include "sandbox/tree/draft/merging.h"
#include "sandbox/tree/repository/repository.h"
#include "sandbox/tree/state.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/change.h"
#include "sandbox/tree/workspace/node.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#define SCRATCH "scratch"
enum { MAX_NAMED = 5 };

/* The draft as it will be. */
struct outlook {
    struct reversal *reversal;
    struct map occupied; /* the folders above what it will have */
    bool has_output;
    struct merging merging;
    int64_t now_ns;
};

static void reversal_free_wish(void *value)
{
    struct wish *wish = value;
    free(wish->object);
    free(wish);
}

static void reversal_free(struct reversal *reversal)
{
    if (reversal->scratch >= 0)
        (void)!tree_remove(reversal->kept, SCRATCH, NULL);
    fd_close(&reversal->scratch);
    fd_close(&reversal->kept);
    reversal_output_free(reversal);
    map_free(&reversal->wishes, reversal_free_wish);
    strings_free(&reversal->left);
    history_free(&reversal->history);
    free(reversal->chosen);
}

static void reversal_free_outlook(struct outlook *outlook)
{
    map_free(&outlook->occupied, NULL);
    merging_free(&outlook->merging);
}

struct wish *reversal_wish(struct reversal *reversal, const char *name)
{
    void **slot = map_slot(&reversal->wishes, view_of(name));
    if (!*slot)
        *slot = memory_new(1, sizeof(struct wish));
    return *slot;
}

static const struct held *reversal_held_after(const struct reversal *reversal, struct view name)
{
    const struct wish *wish = map_get(&reversal->wishes, name);
    const struct draft_path *path = manifest_find(&reversal->tree->draft->manifest, name);
    if (wish)
        return &wish->held;
    return path ? &path->held : NULL;
}

static void reversal_look_ahead(struct outlook *outlook)
{
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(&outlook->reversal->history.newest, &position));) {
        struct view name = view_of(entry->key);
        const struct held *held = reversal_held_after(outlook->reversal, name);
        if (!held || held->now.kind == NODE_ABSENT)
            continue;
        outlook->has_output |= held->kind == HELD_OUTPUT;
        while ((name.len = path_parent_length(name)) && !map_has(&outlook->occupied, name))
            (void)map_slot(&outlook->occupied, name);
    }
}

/* What the draft will hold above `name` that is no folder, or with `output` also a unit; else NULL. */
static const struct held *reversal_find_cover(const struct reversal *reversal, const char *name, bool output)
{
    for (struct view above = view_of(name); (above.len = path_parent_length(above));) {
        const struct held *held = reversal_held_after(reversal, above);
        if (held && held->kind != HELD_NONE && (held->now.kind != NODE_FOLDER || (output && held->kind == HELD_OUTPUT)))
            return held;
    }
    return NULL;
}

static struct node reversal_examine(struct workspace *workspace, const char *name)
{
    const struct place place = drafting_place(name, false);
    struct node node = {0};
    return workspace_examine(workspace, &node, &place, &(struct error){0}) ? node : (struct node){0};
}

static void reversal_describe(struct changes *changes, struct tree *tree, const char *name, const struct wish *wish)
{
    const struct held *held = manifest_held(&tree->draft->manifest, name);
    struct change change = {.before = held->now, .after = wish->held.now, .drafted = true, .unit = -1};
    if (wish->kind == WISH_WITHIN && held->kind != HELD_SOURCE)
        return;
    if (held->kind == HELD_NONE)
        change.before = reversal_examine(&tree->view, name);
    if (wish->held.kind == HELD_NONE)
        change.after = wish->object && wish->kind == WISH_SOURCE ? (struct node){.kind = NODE_FILE}
                                                                 : reversal_examine(tree->workspace, name);
    if (wish->kind != WISH_UNIT && node_same(&change.before, &change.after))
        return;
    if (wish->kind == WISH_UNIT) {
        change.unit = (int)strlen(name);
        /* Of output only the kind is known. */
        change.before.mode = change.after.mode = 0;
    }
    bool folder = (change.after.kind == NODE_ABSENT ? change.before.kind : change.after.kind) == NODE_FOLDER;
    change.place = (struct place){0, string_copy(name), string_copy(name), folder};
    *ARRAY_PUSH(changes->items, changes->count) = change;
}

/* Output may have been built from the later version, so a source that comes back is newer than all of it. */
static bool reversal_renew(const struct outlook *outlook, struct revision_item *item, const char *copy)
{
    struct held *held = &item->held;
    if (held->kind != HELD_SOURCE || held->now.kind != NODE_FILE || held->now.compiled)
        return true;
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, timespec_of(outlook->now_ns)};
    held->now.modified_ns = outlook->now_ns;
    return utimensat(outlook->reversal->scratch, copy, times, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool reversal_add_object(struct outlook *outlook, const char *name, const struct wish *wish)
{
    const struct reversal *reversal = outlook->reversal;
    struct revision *revision = &outlook->merging.revision;
    AUTO_FREE char *copy = wish->part ? string_format("%zu", revision->count) : string_copy(wish->object);
    int from = string_equal(wish->part, "layer") ? reversal->tree->draft->manifest.layer : reversal->kept;
    struct revision_item *item = revision_add(revision, name, &wish->held, LAYER_OBJECT);
    item->object = path_join(SCRATCH, copy);
    return (!wish->part || linking_copy(from, wish->object, reversal->scratch, copy)) &&
           (wish->stays || reversal_renew(outlook, item, copy));
}

static void reversal_add_withdrawal(struct outlook *outlook, const char *name)
{
    const struct reversal *reversal = outlook->reversal;
    const struct draft_path *path = manifest_find(&reversal->tree->draft->manifest, view_of(name));
    struct node real = reversal_examine(reversal->tree->workspace, name);
    bool covered = reversal_find_cover(reversal, name, true) != NULL;
    /* It may have become a part of output since. */
    if ((!path || path->held.kind == HELD_NONE) && (!covered || real.kind == NODE_FOLDER)) {
        if (path && path->former)
            revision_add(&outlook->merging.revision, name, NULL, LAYER_KEEP);
        return;
    }
    if (!covered && (real.kind == NODE_FOLDER || outlook->has_output))
        merging_withdraw(&outlook->merging, path);
    else
        revision_add(&outlook->merging.revision, name, NULL, LAYER_NOTHING);
}

static bool reversal_add_source(struct outlook *outlook, const char *name, struct wish *wish)
{
    struct reversal *reversal = outlook->reversal;
    struct revision *revision = &outlook->merging.revision;
    const struct unit_reversal *unit = reversal_output_find(reversal, name);
    enum node_kind kind = wish->held.now.kind;
    if (unit && unit->copy && kind != NODE_FOLDER) {
        AUTO_FREE char *copy = string_format("%s%s", unit->copy, name + strlen(unit->name));
        if (!linking_remove(reversal->scratch, copy))
            return false;
    }
    if (wish->held.kind == HELD_NONE && !wish->object)
        reversal_add_withdrawal(outlook, name);
    else if (wish->held.kind != HELD_NONE && (kind == NODE_ABSENT || kind == NODE_FOLDER))
        revision_add(revision, name, &wish->held, kind == NODE_FOLDER ? LAYER_FOLDER : LAYER_WHITEOUT)->mode =
            wish->held.now.mode;
    else
        return reversal_add_object(outlook, name, wish);
    return true;
}

static bool reversal_add(struct outlook *outlook, const char *name, struct wish *wish)
{
    struct tree *tree = outlook->reversal->tree;
    struct revision *revision = &outlook->merging.revision;
    if (wish->kind == WISH_SOURCE)
        return reversal_add_source(outlook, name, wish);
    if (wish->object)
        return reversal_add_object(outlook, name, wish);
    /* Source leaves by itself, so that a redo finds it. */
    bool leaves = wish->kind == WISH_UNIT || manifest_held(&tree->draft->manifest, name)->kind == HELD_SOURCE;
    revision_add(revision, name, &wish->held, leaves ? LAYER_NOTHING : LAYER_KEEP);
    return true;
}

/* Steps that overlap may have put a file in another's folder, or removed that. `*stays` is set for a new folder that
 * other work still needs. */
static bool reversal_check_place(bool *stays, const struct outlook *outlook, const char *name, const struct wish *wish,
                                 struct error *err)
{
    const struct reversal *reversal = outlook->reversal;
    bool occupied = map_has(&outlook->occupied, view_of(name));
    bool held = wish->held.kind != HELD_NONE;
    *stays = !held && occupied && wish->kind == WISH_SOURCE &&
             reversal_examine(reversal->tree->workspace, name).kind != NODE_FOLDER;
    bool present = wish->held.now.kind != NODE_ABSENT || (wish->object && !held);
    if ((held && occupied && wish->held.now.kind != NODE_FOLDER) ||
        (present && reversal_find_cover(reversal, name, false)))
        return error_set(err, ERROR_STALE,
                         "conflict: another step has changed the folders around %s, so nothing was changed. Undo both "
                         "steps together",
                         name);
    return true;
}

static bool reversal_add_all(struct outlook *outlook, struct changes *changes, struct error *err)
{
    struct reversal *reversal = outlook->reversal;
    AUTO_STRINGS struct strings names = {0};
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(&reversal->wishes, &position));)
        strings_add(&names, entry->key);
    strings_sort(&names);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        struct wish *wish = reversal_wish(reversal, name);
        bool stays;
        if (!reversal_check_place(&stays, outlook, name, wish, err))
            return false;
        if (stays) {
            wish->held = *manifest_held(&reversal->tree->draft->manifest, name);
            continue;
        }
        if (changes)
            reversal_describe(changes, reversal->tree, name, wish);
        if (reversal->scratch >= 0 && !reversal_add(outlook, name, wish))
            return error_errno(err, "cannot bring %s back in the draft", name);
    }
    return true;
}

static void reversal_remark(struct strings *remarks, const char *words, struct strings *names)
{
    AUTO_BUF struct buf text = {0};
    strings_sort(names);
    for (size_t i = 0; i < size_min(names->count, MAX_NAMED); i++)
        buf_format(&text, "%s %.200s", i ? "," : words, names->items[i]);
    if (names->count > MAX_NAMED)
        buf_format(&text, " and %zu more", names->count - MAX_NAMED);
    if (remarks && text.len)
        strings_take(remarks, string_format("%s.", buf_string(&text)));
}

/* The oldest revision that changed git's state for the steps that go back, or NULL. Commits cannot be told apart, so
 * they stay if another step has built on them. */
static const struct past *reversal_find_git(const struct reversal *reversal, struct strings *remarks)
{
    const struct history *history = &reversal->history;
    const struct past *oldest = NULL;
    for (const struct past *past = history->revisions; past != END_OF(history->revisions, history->count); past++) {
        bool goes = false;
        for (size_t i = 0; past->git && past->standing && !goes && i < history->count; i++)
            goes = reversal->chosen[i] && history_is_same_step(past, &history->revisions[i]);
        if (oldest && !goes && history_has_git_work(past)) {
            if (remarks)
                strings_add(remarks,
                            "The draft's commits, refs and index stay, because a later step has changed them.");
            return NULL;
        }
        oldest = oldest || !goes ? oldest : past;
    }
    return oldest;
}

static bool reversal_begin(struct reversal *reversal, const cJSON *facts, bool committing, struct error *err)
{
    const struct manifest *manifest = &reversal->tree->draft->manifest;
    if (!history_load(&reversal->history, manifest, err))
        return false;
    reversal->chosen = memory_new(reversal->history.count + 1, sizeof *reversal->chosen);
    const cJSON *serial = NULL;
    cJSON_ArrayForEach(serial, json_array(facts, "reverts")) {
        const struct past *past = history_find(&reversal->history, (int64_t)cJSON_GetNumberValue(serial));
        if (!past || !past->standing)
            return error_set(err, ERROR_STALE, "nothing was changed, because the draft changed meanwhile; try again");
        reversal->chosen[past - reversal->history.revisions] = true;
    }
    reversal->kept = beneath_open(manifest->lock, "kept", O_DIRECTORY);
    if (reversal->kept >= 0 && committing && tree_remove(reversal->kept, SCRATCH, NULL) &&
        mkdirat(reversal->kept, SCRATCH, 0700) == 0)
        reversal->scratch = beneath_open(reversal->kept, SCRATCH, O_DIRECTORY);
    return (committing ? reversal->scratch : reversal->kept) >= 0 ||
           error_errno(err, "cannot write to the draft in %s", manifest->folder);
}

static bool reversal_make(struct tree *tree, const struct reversal_order *order, bool committing, struct error *err)
{
    CLEANUP(reversal_free) struct reversal reversal = {.tree = tree, .kept = -1, .scratch = -1};
    CLEANUP(reversal_free_outlook)
    struct outlook outlook = {.reversal = &reversal, .merging = merging_new(tree, ""), .now_ns = drafting_now_ns(tree)};
    struct revision *revision = &outlook.merging.revision;
    if (!reversal_begin(&reversal, order->facts, committing, err))
        return false;
    if (!reversal_output_plan(&reversal, err) || !reversal_source_plan(&reversal, err))
        return false;
    reversal_look_ahead(&outlook);
    if (!reversal_add_all(&outlook, order->changes, err))
        return false;
    reversal_remark(order->remarks,
                    "Output that has changed since, or of which no copy is left, stays in the draft:", &reversal.left);
    cJSON_Delete(revision->facts);
    revision->facts = json_copy(order->facts);
    const struct past *git = reversal_find_git(&reversal, order->remarks);
    if (git)
        repository_take_back(revision, tree, git->revision.facts);
    if (git && order->git)
        *order->git = true;
    return !committing || drafting_commit(tree, revision, true, err);
}

bool reversal_foresee(struct tree *tree, const struct reversal_order *order, struct error *err)
{
    return reversal_make(tree, order, false, err);
}

bool reversal_commit(struct tree *tree, const struct reversal_order *order, struct error *err)
{
    return reversal_make(tree, order, true, err);
}
