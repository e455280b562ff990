#include "sandbox/tree/draft/pausing.h"

#include "core/os/clock.h"
#include "core/os/loop.h"
#include "sandbox/tree/draft/telling.h"
#include "sandbox/tree/reads/head.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/git_reader.h"

/* Git holds no lock between replacing the index and moving HEAD, which is given this long. */
enum { HEAD_LAG_MS = 2000, RECHECK_MS = 200 };

static bool pausing_git_is_at_work(const struct tree *tree)
{
    AUTO_FREE char *folder = git_reader_directory(tree->layout);
    AUTO_FREE char *lock = path_join(folder, "index.lock");
    AUTO_FREE char *index = path_join(folder, "index");
    struct stat status;
    return lstat(lock, &status) == 0 ||
           (lstat(index, &status) == 0 &&
            (drafting_now_ns(tree) - status_changed_ns(&status)) / NS_PER_MS < HEAD_LAG_MS);
}

static void pausing_on_recheck(void *context, int detail)
{
    (void)detail;
    struct draft *draft = context;
    draft->rechecking = NULL;
    if (draft->tree->draft == draft)
        telling_catch_up(draft->tree);
}

/* Nothing reports a change of HEAD, so it is read again until git has finished. */
static void pausing_unsettle(struct draft *draft, const struct revision *revision)
{
    for (size_t i = 0; i < revision->count; i++)
        if (revision->items[i].former)
            (void)map_slot(&draft->unsettled, view_of(revision->items[i].name));
    if (draft->unsettled.count && !draft->rechecking)
        draft->rechecking = loop_timer(draft->tree->loop, RECHECK_MS, pausing_on_recheck, draft);
}

static bool pausing_take_back(bool *any, struct tree *tree, struct error *err)
{
    struct draft *draft = tree->draft;
    AUTO_MERGING struct merging merging = merging_new(tree, "catch_up");
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(&draft->unsettled, &position));) {
        const struct draft_path *path = manifest_find(&draft->manifest, view_of(entry->key));
        if (path && path->former)
            (void)merging_follow(&merging, path, &path->former->base, false);
    }
    *any = merging.revision.count > 0;
    if (*any && !drafting_commit(tree, &merging.revision, true, err))
        return false;
    map_free(&draft->unsettled, NULL);
    return true;
}

static char *pausing_explain(const char *from, const char *to)
{
    return string_format(
        "the draft was last used on %s, and the work tree is now on %s, where its files differ. It is paused "
        "until you switch back, send a prompt or land it",
        *from ? from : "no branch", *to ? to : "no branch");
}

bool pausing_decide(struct merging *merging, bool conflicts, bool follows, struct error *err)
{
    struct tree *tree = merging->tree;
    struct draft *draft = tree->draft;
    struct revision *revision = &merging->revision;
    /* In this order, a switch that has touched the files is either seen at work or seen in HEAD. */
    bool at_work = (revision->count || draft->unsettled.count) && pausing_git_is_at_work(tree);
    head_read(tree);
    json_set_view(revision->facts, "branch", head_branch(tree));
    bool switched = draft->manifest.branch && !json_is(revision->facts, "branch", draft->manifest.branch);
    bool taken_back = false;
    string_replace(&draft->paused, NULL);
    if (switched && !follows && !pausing_take_back(&taken_back, tree, err))
        return false;
    if (switched && !follows && draft->manifest.sources && (conflicts || revision->count || taken_back)) {
        draft->paused = pausing_explain(draft->manifest.branch, json_text(revision->facts, "branch"));
        return true;
    }
    if (at_work && !switched)
        pausing_unsettle(draft, revision);
    else
        map_free(&draft->unsettled, NULL);
    return !(revision->count || switched) || drafting_commit(tree, revision, true, err);
}
