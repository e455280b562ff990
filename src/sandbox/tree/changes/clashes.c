#include "sandbox/tree/changes/clashes.h"

#include "sandbox/tree/changes/git_changes.h"
#include "sandbox/tree/changes/omission.h"
#include "sandbox/tree/changes/report.h"
#include "sandbox/tree/state.h"
#include "sandbox/tree/workspace/change.h"
#include "sandbox/tree/workspace/use.h"

#include <string.h>

static bool clashes_check(const struct change *change, struct error *err)
{
    static const char *const verbs[] = {
        [CLASH_CREATED] = "created", [CLASH_CHANGED] = "changed", [CLASH_REMOVED] = "removed"};
    if (change->use.written)
        return change_refuse_written(change->place.name, err);
    return change->clash == CLASH_NONE ||
           error_set(err, ERROR_STALE,
                     "conflict: %s was %s outside while the command ran, and the command changed it too; look at it, "
                     "then run the command again",
                     change->place.name, verbs[change->clash]);
}

static bool clashes_meets(const struct change *change)
{
    return change->use.written || change->clash != CLASH_NONE;
}

/* A new file that is left out may be the archive of one that the rest removes. Then nothing may land. */
static bool clashes_may_lose_content(const bool *left, const struct survey *survey)
{
    bool adds = false;
    bool removes = false;
    for (size_t i = 0; i < survey->changes->count; i++) {
        const struct change *change = &survey->changes->items[i];
        adds |= left[i] && change->before.kind == NODE_ABSENT && change->after.kind == NODE_FILE && change->after.size;
        removes |= !left[i] && change->before.kind == NODE_FILE && change->after.kind != NODE_FILE &&
                   !survey->remarks[i].output && !git_owns(change);
    }
    return adds && removes;
}

static void clashes_choose_left(bool *left, struct tree *tree, const struct changes *changes)
{
    CLEANUP(survey_free) struct survey survey = {0};
    survey_take(&survey, tree, changes, true);
    for (size_t i = 0; i < changes->count; i++)
        left[i] = clashes_meets(&changes->items[i]) && survey.remarks[i].ignored;
    omission_add_companions(left, &survey, NULL);
    omission_add_dependents(left, changes);
    if (clashes_may_lose_content(left, &survey))
        memset(left, 0, changes->count * sizeof *left);
}

static void clashes_report(struct task *task, const struct changes *changes, const bool *left)
{
    const char *first = NULL;
    int64_t count = 0;
    for (size_t i = changes->count; i-- > 0;) {
        count += left[i];
        if (changes->items[i].use.written)
            first = changes->items[i].place.name;
    }
    if (!first)
        return;
    cJSON *report = report_new_refusal("refusal", "write", "open for writing in another program", first);
    json_set_integer(report, "count", count);
    task_report(task, report, VIEW(""));
}

static void clashes_tell(struct task *task, const struct changes *changes, const bool *left)
{
    AUTO_FREE bool *written = memory_new(changes->count, sizeof *written);
    AUTO_FREE bool *others = memory_new(changes->count, sizeof *others);
    bool open = false;
    for (size_t i = 0; i < changes->count; i++) {
        written[i] = clashes_meets(&changes->items[i]);
        open |= changes->items[i].use.written;
        others[i] = left[i] && !written[i];
    }
    AUTO_BUF struct buf text = {0};
    AUTO_BUF struct buf more = {0};
    omission_name(&text, changes, written);
    buf_append_string(&text, open ? ", which another program has open for writing"
                                  : ", which another program changed meanwhile");
    if (omission_name(&more, changes, others))
        buf_format(&text, ", and with that %s", buf_string(&more));
    report_words(task, "Left out, and as before: ", buf_string(&text), ". ");
    report_notice(task, "warning", "Left out of the command's changes: %s.", buf_string(&text));
}

bool clashes_resolve(struct tree *tree, struct task *task, struct changes *changes, struct error *err)
{
    workspace_find_use(tree->workspace, changes);
    bool any = false;
    for (size_t i = 0; i < changes->count; i++)
        any |= clashes_meets(&changes->items[i]);
    AUTO_FREE bool *left = memory_new(changes->count + 1, sizeof *left);
    if (any)
        clashes_choose_left(left, tree, changes);
    for (size_t i = 0; i < changes->count; i++)
        if (!left[i] && !clashes_check(&changes->items[i], err))
            return false;
    if (any) {
        clashes_report(task, changes, left);
        clashes_tell(task, changes, left);
    }
    changes_drop(changes, left);
    return true;
}
