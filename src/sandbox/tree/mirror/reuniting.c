#include "sandbox/tree/mirror/reuniting.h"

#include "sandbox/tree/changes/omission.h"
#include "sandbox/tree/draft/merging.h"
#include "sandbox/tree/draft/output.h"
#include "sandbox/tree/mirror/collection.h"
#include "sandbox/tree/mirror/yielding.h"
#include "sandbox/tree/repository/committed.h"
#include "sandbox/tree/repository/repository.h"
#include "sandbox/tree/state.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/change.h"
#include "sandbox/tree/workspace/node.h"
#include "sandbox/tree/workspace/read.h"
#include "sandbox/tree/workspace/stack.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define BESIDE "The job and somebody else changed the same file, so the job's version is beside it: "

struct reuniting {
    const struct mirror *mirror;
    struct changes *changes;
    struct map own; /* the changes that bring the job's versions, by the names that those had */
    bool *dropped;  /* one for each change */
    struct strings merged;
    struct strings doubted; /* the files of which it is unknown whether the job's version has the commit */
    struct strings gone;    /* the names beside files that are no longer needed */
};

static void reuniting_free(struct reuniting *reuniting)
{
    map_free(&reuniting->own, NULL);
    free(reuniting->dropped);
    strings_free(&reuniting->merged);
    strings_free(&reuniting->doubted);
    strings_free(&reuniting->gone);
}

#define AUTO_REUNITING CLEANUP(reuniting_free)

/* Makes the change that gives `name` what `own` did to the old `file`, on top of what the workspace shows there. Even
 * if that fails, `file` gets the line ends of `own`. */
static bool reuniting_combine(struct change *result, struct tree *tree, const char *name, const struct change *own,
                              struct committed_file *file)
{
    const struct node *before = &file->before.node;
    const struct buf *text = &file->before.text;
    const struct place place = drafting_place(name, false);
    struct reading theirs = {0};
    struct node shown;
    struct error err;
    AUTO_BUF struct buf bytes = {0};
    AUTO_BUF struct buf merged = {0};
    bool loaded = own->after.kind == NODE_FILE && change_load(&bytes, own, DRAFT_MAX_MERGED, NULL);
    if (loaded)
        committed_match_line_ends(file, buf_view(&bytes));
    bool read = before->kind == NODE_FILE && own->after.kind == NODE_FILE &&
                workspace_may_read(tree->workspace, &tree->rules, name, false) &&
                workspace_examine(&tree->view, &shown, &place, &err) && shown.kind == NODE_FILE &&
                shown.size <= DRAFT_MAX_MERGED && workspace_read(&tree->view, &theirs, &place, 1, &tree->rules, &err) &&
                node_same_content(&shown, &theirs.node);
    AUTO_BUF struct buf other = theirs.bytes;
    if (!read)
        return false;
    if (node_same_content(before, &own->after))
        buf_append(&merged, buf_view(&other));
    else if (before->size != text->len || !loaded ||
             !merging_ask(&merged, tree, (const struct buf *const[]){text, &bytes, &other}, false))
        return false;
    unsigned mode = (own->after.mode ^ before->mode) & S_IXUSR ? own->after.mode : shown.mode;
    int64_t now_ns = drafting_now_ns(tree);
    /* Even the same content gets a new time, since the job may have built from its own. */
    *result =
        (struct change){.place = {0, string_copy(name), string_copy(name), false},
                        .before = shown,
                        .after = {NODE_FILE, mode, merged.len, digest_of(buf_view(&merged)), .modified_ns = now_ns},
                        .exact_mode = true,
                        .modified = timespec_of(now_ns),
                        .unit = -1};
    buf_append(&result->content, buf_view(&merged));
    return true;
}

/* A conflict shows that the job built on the commit only if git stores the file as the work tree has it. Under a filter
 * it does not, and the old version that git wrote back looks like any other edit. */
static bool reuniting_is_in_doubt(struct tree *tree, const struct change *own, const struct committed_file *file)
{
    return file->before.node.kind == NODE_FILE && own->before.kind == NODE_FILE && own->after.kind == NODE_FILE &&
           !node_same_content(&file->after.node, &own->before) &&
           workspace_may_read(tree->workspace, &tree->rules, own->place.name, false);
}

/* Turns the change of `name` into one that adds the job's version beside it, and returns that name. */
static const char *reuniting_move_beside(struct reuniting *reuniting, const char *name)
{
    const struct stack view = stack_of(&reuniting->mirror->setup.tree->view.layout.roots[0]);
    struct change *own = map_get(&reuniting->own, view_of(name));
    for (size_t attempt = 1;; attempt++) {
        AUTO_FREE char *chosen = collection_name_version(reuniting->mirror, name, attempt);
        if (map_has(&reuniting->own, view_of(chosen)) || stack_look(&view, chosen, &(struct stat){0}))
            continue;
        (void)map_slot(&reuniting->own, view_of(chosen));
        string_replace(&own->place.relative, chosen);
        string_replace(&own->place.name, chosen);
        own->before = (struct node){0};
        own->unit = 0;
        own->clash = CLASH_NONE;
        return own->place.name;
    }
}

static void reuniting_restore_file(void *context, const char *name, struct committed_file *file)
{
    struct reuniting *reuniting = context;
    struct change *own = map_get(&reuniting->own, view_of(name));
    struct change result;
    if (own->before.kind == NODE_FOLDER || own->after.kind == NODE_FOLDER)
        return;
    if (reuniting_combine(&result, reuniting->mirror->setup.tree, name, own, file)) {
        if (node_same(&result.after, &own->after)) {
            change_free(&result);
            return;
        }
        change_free(own);
        *own = result;
    } else if (node_same_content(&file->before.node, &own->after)) {
        reuniting->dropped[own - reuniting->changes->items] = true;
    } else {
        if (reuniting_is_in_doubt(reuniting->mirror->setup.tree, own, file) &&
            !strings_contain(&reuniting->doubted, name))
            strings_add(&reuniting->doubted, name);
        return;
    }
    if (!strings_contain(&reuniting->merged, name))
        strings_add(&reuniting->merged, name);
}

/* Drops the new folders that held only what is dropped. The changes are in order of name. */
static void reuniting_drop_emptied(bool *dropped, const struct changes *changes)
{
    struct map emptied = {0};
    struct map filled = {0};
    for (size_t i = changes->count; i-- > 0;) {
        const struct change *change = &changes->items[i];
        struct view name = view_of(change->place.name);
        dropped[i] |= change->before.kind == NODE_ABSENT && map_has(&emptied, name) && !map_has(&filled, name);
        (void)map_slot(dropped[i] ? &emptied : &filled, view_slice(name, 0, path_parent_length(name)));
    }
    map_free(&emptied, NULL);
    map_free(&filled, NULL);
}

void reuniting_restore(struct changes *changes, const struct mirror *mirror, struct repository_work *git,
                       struct task *task)
{
    if (!mirror || !changes->count)
        return;
    AUTO_REUNITING struct reuniting reuniting = {mirror, changes, .dropped = memory_new(changes->count, sizeof(bool))};
    for (struct change *change = changes->items; change != END_OF(changes->items, changes->count); change++)
        *map_slot(&reuniting.own, view_of(change->place.name)) = change;
    repository_search_missed(git, &(struct committed_search){&reuniting.own, reuniting_restore_file, &reuniting});
    AUTO_STRINGS struct strings beside = {0};
    for (size_t i = 0; i < reuniting.doubted.count; i++)
        strings_add(&beside, reuniting_move_beside(&reuniting, reuniting.doubted.items[i]));
    reuniting_drop_emptied(reuniting.dropped, changes);
    omission_add_dependents(reuniting.dropped, changes);
    changes_drop(changes, reuniting.dropped);
    changes_sort(changes);
    repository_tell_some(task, BESIDE, &beside);
    repository_tell_some(
        task, "The job had taken back what was committed while it ran, so that was restored: ", &reuniting.merged);
}

static void reuniting_merge_file(void *context, const char *name, struct committed_file *file)
{
    struct reuniting *reuniting = context;
    struct change *own = map_get(&reuniting->own, view_of(name));
    struct change result;
    if (yielding_is_in_use(reuniting->mirror, name) ||
        !reuniting_combine(&result, reuniting->mirror->setup.tree, name, own, file))
        return;
    strings_add(&reuniting->merged, name);
    strings_add(&reuniting->gone, own->place.name);
    change_free(own);
    *own = result;
}

/* The name beside which this change puts the job's version, or NULL. The caller frees it. */
static char *reuniting_find_origin(const struct change *change, const struct mirror *mirror)
{
    AUTO_FREE char *mark = string_format(OUTPUT_JOB_MARK "%" PRId64, mirror->setup.job);
    struct view name = view_of(change->place.name);
    const char *dash = strrchr(name.data, '-');
    /* A further number follows the mark if the first name was taken. */
    if (dash && !view_ends(name, mark) && !dash[1 + strspn(dash + 1, "0123456789")])
        name.len = (size_t)(dash - name.data);
    if (change->before.kind != NODE_ABSENT || change->after.kind != NODE_FILE || !view_ends(name, mark))
        return NULL;
    return view_copy(view_slice(name, 0, name.len - strlen(mark)));
}

void reuniting_merge(struct changes *changes, const struct mirror *mirror, struct repository_work *git,
                     struct task *task)
{
    if (!mirror || !mirror->set_aside.count)
        return;
    AUTO_REUNITING struct reuniting reuniting = {.mirror = mirror};
    AUTO_STRINGS struct strings beside = {0};
    for (struct change *change = changes->items; change != END_OF(changes->items, changes->count); change++) {
        AUTO_FREE char *origin = reuniting_find_origin(change, mirror);
        if (origin && strings_contain(&mirror->set_aside, origin))
            *map_slot(&reuniting.own, view_of(origin)) = change;
    }
    if (reuniting.own.count)
        repository_search_committed(git, &(struct committed_search){&reuniting.own, reuniting_merge_file, &reuniting});
    if (reuniting.merged.count)
        changes_sort(changes);
    for (size_t i = 0; i < mirror->beside.count; i++)
        if (!strings_contain(&reuniting.gone, mirror->beside.items[i]))
            strings_add(&beside, mirror->beside.items[i]);
    repository_tell_some(
        task, "The job committed a file that somebody else changed too, so the two were merged: ", &reuniting.merged);
    repository_tell_some(task, BESIDE, &beside);
}
