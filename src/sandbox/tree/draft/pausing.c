#include "sandbox/tree/draft/pausing.h"

#include "core/os/clock.h"
#include "sandbox/reader/git/notes.h"
#include "sandbox/tree/reads/head.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/git_reader.h"
#include "sandbox/tree/workspace/stack.h"

/* How the branch that the person has left differs from the one that they are on. */
struct difference {
    bool known;
    struct map names; /* among other words of git's */
};

static void difference_free(struct difference *difference)
{
    map_free(&difference->names, NULL);
}

static void pausing_compare(struct difference *difference, struct tree *tree, const char *revision)
{
    const char *const fields[] = {"", "", "", revision, "HEAD"};
    AUTO_BUF struct buf input = {0};
    AUTO_BUF struct buf answer = {0};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        field_add(&input, view_of(fields[i]));
    const struct git_question question = {.job = "changes", .input = buf_view(&input)};
    if (!workspace_ask_git(tree->workspace, &answer, &question, &(struct error){0}))
        return;
    struct view notes = buf_view(&answer);
    struct view listing = {0};
    struct view value;
    difference->known = field_next(&notes, &listing);
    for (char tag; field_next_tagged(&notes, &tag, &value);)
        difference->known &= tag == GIT_NOTE_UNAPPLIED || tag == GIT_NOTE_REPLACED;
    while (view_split(&listing, '\0', &value))
        (void)map_slot(&difference->names, value);
}

/* Only the reflog knows a detached HEAD that was left, or a branch that was renamed. */
static void pausing_find_difference(struct difference *difference, struct tree *tree)
{
    AUTO_FREE char *left = path_join("refs/heads", tree->draft->manifest.branch);
    if (*tree->draft->manifest.branch)
        pausing_compare(difference, tree, left);
    if (!difference->known)
        pausing_compare(difference, tree, "HEAD@{1}");
}

/* Whether the real file is still as the draft last followed it. A serial is a time. */
static bool pausing_has_followed(const struct tree *tree, const struct draft_path *path)
{
    const struct stack real = stack_of_real(&tree->layout->roots[0]);
    struct stat status;
    if (stack_look(&real, path->name, &status))
        return status_changed_ns(&status) / NS_PER_MS <= path->serial;
    return (path->held.kind == HELD_SOURCE ? path->held.base.kind : path->former->now.kind) == NODE_ABSENT;
}

/* A file that the switch has changed, and that the draft has followed already, was followed too soon. */
static bool pausing_take_back(bool *any, struct tree *tree, const struct difference *difference, struct error *err)
{
    AUTO_MERGING struct merging merging = merging_new(tree, "catch_up");
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(&tree->draft->manifest.paths, &position));) {
        const struct draft_path *path = entry->value;
        if (path->former && (!difference->known || map_has(&difference->names, view_of(path->name))) &&
            pausing_has_followed(tree, path))
            (void)merging_follow(&merging, path, &path->former->base, false);
    }
    *any = merging.revision.count > 0;
    return !*any || drafting_commit(tree, &merging.revision, true, err);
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
    head_read(tree);
    json_set_view(revision->facts, "branch", head_branch(tree));
    bool switched = draft->manifest.branch && !json_is(revision->facts, "branch", draft->manifest.branch);
    bool affected = draft->manifest.sources && (conflicts || revision->count);
    string_replace(&draft->paused, NULL);
    if (switched && !follows && (affected || draft->manifest.formers)) {
        CLEANUP(difference_free) struct difference difference = {0};
        bool taken_back = false;
        pausing_find_difference(&difference, tree);
        if (!pausing_take_back(&taken_back, tree, &difference, err))
            return false;
        if (taken_back || (affected && (!difference.known || difference.names.count))) {
            draft->paused = pausing_explain(draft->manifest.branch, json_text(revision->facts, "branch"));
            return true;
        }
    }
    return !(revision->count || switched) || drafting_commit(tree, revision, true, err);
}
