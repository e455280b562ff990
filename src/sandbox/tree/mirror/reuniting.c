#include "sandbox/tree/mirror/reuniting.h"

#include "sandbox/tree/changes/report.h"
#include "sandbox/tree/draft/merging.h"
#include "sandbox/tree/draft/output.h"
#include "sandbox/tree/mirror/yielding.h"
#include "sandbox/tree/repository/committed.h"
#include "sandbox/tree/repository/repository.h"
#include "sandbox/tree/state.h"
#include "sandbox/tree/workspace/change.h"
#include "sandbox/tree/workspace/node.h"
#include "sandbox/tree/workspace/read.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct reuniting {
    const struct mirror *mirror;
    struct map beside; /* the changes that add the job's versions, by the names that those had */
    struct strings merged;
};

static void reuniting_merge_file(void *context, const char *name, const struct node *before, struct view text)
{
    struct reuniting *reuniting = context;
    struct tree *tree = reuniting->mirror->setup.tree;
    struct change *change = map_get(&reuniting->beside, view_of(name));
    const struct place place = drafting_place(name, false);
    struct reading theirs = {0};
    struct node shown;
    struct error err;
    AUTO_BUF struct buf base = {0};
    AUTO_BUF struct buf own = {0};
    AUTO_BUF struct buf merged = {0};
    buf_append(&base, text);
    bool clean =
        before->kind == NODE_FILE && before->size == text.len && !yielding_is_in_use(reuniting->mirror, name) &&
        workspace_may_read(tree->workspace, &tree->rules, name, false) &&
        workspace_examine(&tree->view, &shown, &place, &err) && shown.kind == NODE_FILE &&
        shown.size <= DRAFT_MAX_MERGED && workspace_read(&tree->view, &theirs, &place, 1, &tree->rules, &err) &&
        node_same_content(&shown, &theirs.node) && change_load(&own, change, DRAFT_MAX_MERGED, NULL) &&
        merging_ask(&merged, tree, (const struct buf *const[]){&base, &own, &theirs.bytes}, false);
    buf_free(&theirs.bytes);
    if (!clean)
        return;
    unsigned mode = (change->after.mode ^ before->mode) & S_IXUSR ? change->after.mode : shown.mode;
    change_free(change);
    *change = (struct change){
        .place = {0, string_copy(name), string_copy(name), false},
        .before = shown,
        .after = {NODE_FILE, mode, merged.len, digest_of(buf_view(&merged)), .modified_ns = drafting_now_ns(tree)},
        .exact_mode = true,
        .unit = -1};
    buf_append(&change->content, buf_view(&merged));
    strings_add(&reuniting->merged, name);
}

static int reuniting_compare(const void *left, const void *right)
{
    return strcmp(((const struct change *)left)->place.name, ((const struct change *)right)->place.name);
}

void reuniting_merge(struct changes *changes, const struct mirror *mirror, struct repository_work *git,
                     struct task *task)
{
    if (!mirror || !git || !mirror->set_aside.count)
        return;
    struct reuniting reuniting = {.mirror = mirror};
    AUTO_FREE char *mark = string_format(OUTPUT_JOB_MARK "%" PRId64, mirror->setup.job);
    AUTO_BUF struct buf text = {0};
    for (struct change *change = changes->items; change != END_OF(changes->items, changes->count); change++) {
        struct view name = view_of(change->place.name);
        AUTO_FREE char *own = view_ends(name, mark) ? view_copy(view_slice(name, 0, name.len - strlen(mark))) : NULL;
        if (own && change->before.kind == NODE_ABSENT && change->after.kind == NODE_FILE &&
            strings_contain(&mirror->set_aside, own))
            *map_slot(&reuniting.beside, view_of(own)) = change;
    }
    if (reuniting.beside.count)
        repository_search_committed(git,
                                    &(struct committed_search){&reuniting.beside, reuniting_merge_file, &reuniting});
    repository_name_some(&text,
                         "The job had committed its version, so that was merged in after all: ", &reuniting.merged);
    if (text.len) {
        qsort(changes->items, changes->count, sizeof *changes->items, reuniting_compare);
        report_words(task, "", buf_string(&text), ". ");
        report_notice(task, "warning", "%s.", buf_string(&text));
    }
    map_free(&reuniting.beside, NULL);
    strings_free(&reuniting.merged);
}
