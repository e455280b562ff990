#include "sandbox/tree/draft/draft_orders.h"

#include "core/base/utf8.h"
#include "sandbox/tree/changes/edits.h"
#include "sandbox/tree/changes/proposal.h"
#include "sandbox/tree/changes/report.h"
#include "sandbox/tree/draft/catch_up.h"
#include "sandbox/tree/draft/export.h"
#include "sandbox/tree/draft/leftover.h"
#include "sandbox/tree/draft/merging.h"
#include "sandbox/tree/draft/selection.h"
#include "sandbox/tree/draft/shelf.h"
#include "sandbox/tree/draft/shelf_upkeep.h"
#include "sandbox/tree/draft/telling.h"
#include "sandbox/tree/draft/units.h"
#include "sandbox/tree/repository/repository.h"
#include "sandbox/tree/workspace/change.h"
#include "sandbox/tree/workspace/moved.h"
#include "sandbox/tree/workspace/read.h"
#include "sandbox/tree/workspace/resolve.h"

enum { MAX_REMARKS = 5 };

void draft_orders_use(struct tree *tree, const cJSON *settings)
{
    const char *id = json_string(settings, "draft");
    if (!tree->draft || !string_equal(tree->draft->id, id)) {
        drafting_close(tree->draft);
        drafting_enter(tree, drafting_open(tree, id));
        if (tree->draft)
            shelf_upkeep_follow(tree, NULL, id);
    }
    if (tree->draft)
        tree->draft->live = json_true(settings, "live");
    tree->direct = json_true(settings, "direct");
    leftover_release(tree);
    drafting_stir(tree);
}

static void draft_orders_serve_use(void *tree, struct task *task, struct message *order)
{
    draft_orders_use(tree, order->json);
    task_reply(task, NULL, NULL, VIEW(""));
}

static void draft_orders_serve_summary(void *context, struct task *task, struct message *order)
{
    (void)order;
    struct tree *tree = context;
    cJSON *reply = json_new_object();
    (void)!catch_up(tree, CATCH_UP_TO_READ, &(struct error){0});
    cJSON *summary = tree->draft && drafting_refresh(tree, NULL) ? telling_summarise(tree) : NULL;
    if (cJSON_GetArraySize(json_get(summary, "files")) || json_get(summary, "git"))
        json_copy_members(json_set(reply, "draft", json_new_object()), summary,
                          (const char *const[]){"id", "files", "git", NULL});
    if (cJSON_GetArraySize(json_get(summary, "ignored")))
        json_copy_members(json_set(reply, "draft_output", json_new_object()), summary,
                          (const char *const[]){"id", "ignored", NULL});
    cJSON_Delete(summary);
    task_reply(task, NULL, reply, VIEW(""));
}

/* Catches up, and takes the lock of a draft that no command is using. */
static bool draft_orders_take(struct tree *tree, const cJSON *op, struct error *err)
{
    if (!workspace_check_unmoved(tree->workspace, err) || !drafting_refresh(tree, err))
        return false;
    if (selection_must_wait(tree, op))
        return error_set(err, ERROR_STALE, "a command is running in this draft; try again when it has ended");
    return catch_up(tree, json_true(op, "offer") ? CATCH_UP_TO_OFFER : CATCH_UP_TO_LAND, err) &&
           drafting_lock(tree, false, err);
}

/* Files that landed ahead of their commits would be unstaged changes, at which the person's rebase stops. */
static bool draft_orders_check_whole(const struct tree *tree, const cJSON *op, struct error *err)
{
    return json_array(op, "only") || cJSON_GetArraySize(json_array(op, "leave")) ||
           cJSON_GetArraySize(json_array(op, "hunks")) || repository_check_not_waiting(tree, err);
}

static bool draft_orders_choose(struct proposal *proposal, const cJSON *op, struct error *err)
{
    struct tree *tree = proposal->tree;
    const struct manifest *manifest = &tree->draft->manifest;
    proposal->serial = manifest->serial;
    if (json_integer(op, "serial", manifest->serial) != manifest->serial)
        return error_set(err, ERROR_STALE,
                         "nothing was landed, because the draft has changed since it was shown; look at it again");
    if (!selection_make(&proposal->changes, &proposal->caveats, tree, op, proposal->mode, err) ||
        !repository_begin_landing(&proposal->git, tree, selection_is_partial(tree, op, &proposal->changes),
                                  &proposal->caveats, err))
        return false;
    if (!draft_orders_check_whole(tree, op, err)) {
        changes_free(&proposal->changes);
        strings_free(&proposal->caveats);
        if (json_true(op, "offer"))
            strings_take(&proposal->caveats, string_format("The draft waits: %s.", err->message));
        return json_true(op, "offer");
    }
    /* What `auto` has passed over must not keep later steps from landing at once. */
    return !proposal_is_empty(proposal) || proposal->mode != MODE_AUTO || !drafting_has_layer(tree) ||
           selection_settle(tree, &proposal->changes, MODE_AUTO, err);
}

static void draft_orders_conclude_landing(struct proposal *proposal)
{
    AUTO_BUF struct buf words = {0};
    survey_phrase(&words, &proposal->survey);
    repository_phrase(&words, proposal->git, true);
    report_words(proposal->landing, "Landed: ", buf_string(&words), ".");
}

static void draft_orders_land(struct tree *tree, struct task *task, struct message *order)
{
    struct proposal *proposal = proposal_new(tree, task, order, PROPOSAL_DRAFT);
    const cJSON *op = json_get(proposal->order, "op");
    bool offered = json_true(op, "offer");
    struct error err;
    proposal->conclude = draft_orders_conclude_landing;
    /* The gate's own offer is no reason to follow the person to another branch, or to complain. */
    if (offered && (!catch_up(tree, CATCH_UP_TO_READ, &err) || tree->draft->paused || selection_must_wait(tree, op) ||
                    (proposal->mode != MODE_AUTO && repository_facts_of(tree).under_way))) {
        proposal_end(proposal, NULL, NULL);
        return;
    }
    bool chosen = draft_orders_take(tree, op, &err);
    if (chosen) {
        chosen = draft_orders_choose(proposal, op, &err);
        repository_tell_notes(task, tree);
        drafting_unlock(tree);
    }
    telling_flush(tree);
    for (size_t i = 0;
         chosen && (!offered || proposal->mode != MODE_DRAFT) && i < size_min(proposal->caveats.count, MAX_REMARKS);
         i++)
        report_notice(task, "warning", "%s", proposal->caveats.items[i]);
    if (chosen && proposal_is_empty(proposal) && !offered)
        chosen = error_set(&err, ERROR_NOT_FOUND, "the draft holds nothing %sto land",
                           drafting_has_layer(tree) ? "that is selected " : "");
    if (chosen && !proposal_is_empty(proposal))
        proposal_offer(proposal);
    else
        proposal_end(proposal, chosen ? NULL : &err, NULL);
}

/* Dropping a file rewrites no commit. */
static void draft_orders_tell_of_commits(struct tree *tree, struct task *task, const cJSON *op)
{
    AUTO_STRINGS struct strings changed = {0};
    AUTO_STRINGS struct strings names = {0};
    AUTO_BUF struct buf text = {0};
    repository_list_changed(&changed, tree);
    strings_sort(&changed);
    for (size_t i = 0; i < changed.count; i++)
        if (selection_covers(op, changed.items[i]) && !(i && string_equal(changed.items[i], changed.items[i - 1])))
            strings_add(&names, changed.items[i]);
    repository_name_some(&text, "The draft's commits or index still hold changes to ", &names);
    if (text.len)
        report_notice(task, "warning",
                      "%s. Those would land in git. `holdfast drafts drop --only .git` drops all of the draft's git "
                      "changes, and keeps its files.",
                      buf_string(&text));
}

static bool draft_orders_withdraw(struct tree *tree, const cJSON *op, int64_t *count, struct error *err)
{
    const struct manifest *manifest = &tree->draft->manifest;
    if (selection_covers(op, ".git"))
        repository_prepare_drop(tree);
    AUTO_MERGING struct merging merging = merging_new(tree, "drop");
    AUTO_FREE struct draft_path **paths = manifest_list(manifest);
    for (struct draft_path **each = paths; *each; each++) {
        const char *own = (*each)->name;
        bool covered = selection_covers(op, own) || ((*each)->held.kind == HELD_OUTPUT &&
                                                     selection_lists_database(tree, json_array(op, "only"), own));
        if (covered && !merging_withdraw_within(&merging, *each, err))
            return false;
    }
    const cJSON *name = NULL;
    cJSON_ArrayForEach(name, json_array(op, "only"))
        if (cJSON_IsString(name) && selection_covers(op, name->valuestring))
            units_drop_within(&merging.revision, manifest, name->valuestring);
    bool git = selection_covers(op, ".git") && repository_drop(&merging.revision, tree);
    *count = (int64_t)merging.revision.count + git;
    return *count ? drafting_commit(tree, &merging.revision, true, err)
                  : error_set(err, ERROR_USAGE, "the draft holds nothing there");
}

static bool draft_orders_drop(struct tree *tree, struct task *task, const cJSON *op, struct error *err)
{
    (void)!drafting_refresh(tree, NULL);
    int64_t count = (int64_t)(tree->draft->manifest.sources + tree->draft->manifest.units);
    bool dropped = false;
    if (!json_array(op, "only") && !selection_must_wait(tree, op)) {
        dropped = drafting_remove(tree, err);
    } else if (draft_orders_take(tree, op, err)) {
        dropped = draft_orders_withdraw(tree, op, &count, err);
        draft_orders_tell_of_commits(tree, task, op);
        drafting_unlock(tree);
    }
    if (!dropped)
        return false;
    cJSON *report = message_new("draft_drop");
    json_set_string(report, "draft", tree->draft->id);
    json_set_integer(report, "count", count);
    task_report(task, report, VIEW(""));
    report_words(task, json_array(op, "only") ? "Dropped that from the draft " : "Dropped the draft ", tree->draft->id,
                 ".");
    return true;
}

static bool draft_orders_resolve(struct tree *tree, struct task *task, const cJSON *op, struct error *err)
{
    AUTO_STRINGS struct strings names = {0};
    AUTO_BUF struct buf text = {0};
    if (!draft_orders_take(tree, op, err))
        return false;
    bool resolved = catch_up_resolve(&names, tree, op, err);
    drafting_unlock(tree);
    strings_join(&text, &names, ", ");
    if (resolved && names.count)
        report_notice(
            task, "info",
            "The draft now builds on your version of %s. Where both changed the same lines, it has conflict markers.",
            buf_string(&text));
    return resolved &&
           (names.count ||
            error_set(err, ERROR_NOT_FOUND,
                      "the draft has no conflict that it can take in; change your own file, or drop the draft's"));
}

static bool draft_orders_send_text(struct tree *tree, struct task *task, const cJSON *op, struct error *err)
{
    AUTO_PLACE struct place place = {0};
    struct reading reading = {0};
    bool read = catch_up(tree, CATCH_UP_TO_READ, err) &&
                workspace_resolve(&tree->view, &place, json_text(op, "path"), true, err) &&
                (workspace_may_read(tree->workspace, &tree->rules, place.name, false) ||
                 error_set(err, ERROR_DENIED, "%s may not be read, so it cannot be edited here", place.name)) &&
                workspace_read(&tree->view, &reading, &place, 1, &tree->rules, err);
    AUTO_BUF struct buf text = reading.bytes;
    if (!read)
        return false;
    if (reading.node.size > DRAFT_MAX_MERGED || !utf8_valid(buf_view(&text)) ||
        view_find_byte(buf_view(&text), '\0') != NOT_FOUND)
        return error_set(err, ERROR_INVALID, "%s is not UTF-8 text of up to 4 MiB; change it with a ! command",
                         place.name);
    cJSON *report = message_new("draft_text");
    json_set_string(report, "path", json_text(op, "path"));
    json_set_string(report, "sha256", reading.node.digest.hex);
    task_report(task, report, buf_view(&text));
    return true;
}

/* The person's edit is a file tool's in all but its origin, and always goes into the draft. */
static void draft_orders_write(struct tree *tree, struct task *task, struct message *order)
{
    const cJSON *op = json_get(order->json, "op");
    cJSON *change = json_set(json_set(order->json, "changes", json_new_array()), NULL, json_new_object());
    buf_truncate(&order->body, 0);
    buf_append_string(&order->body, json_text(op, "text"));
    json_set_string(change, "path", json_text(op, "path"));
    json_set_string(change, "expect", json_text(op, "sha256"));
    json_set_integer(change, "length", (int64_t)order->body.len);
    json_set_string(order->json, "mode", mode_names[MODE_DRAFT]);
    edits_propose(tree, task, order);
}

static void draft_orders_serve_op(void *context, struct task *task, struct message *order)
{
    static const struct {
        const char *type;
        bool (*serve)(struct tree *tree, struct task *task, const cJSON *op, struct error *err);
    } ops[] = {{"drop", draft_orders_drop},
               {"resolve", draft_orders_resolve},
               {"draft_text", draft_orders_send_text},
               {"draft_patch", export_report}};
    struct tree *tree = context;
    const cJSON *op = json_get(order->json, "op");
    struct error err = {ERROR_USAGE, "there is no such op on a draft"};
    bool served = false;
    if (json_is(op, "type", "drafts")) {
        served = shelf_report(tree, task, &err);
    } else if (!tree->draft && json_true(op, "offer")) {
        /* Direct mode has nothing to offer. */
        served = true;
    } else if (shelf_enter(tree, json_string(op, "id"), json_true(order->json, "headless"), &err)) {
        if (json_is(op, "type", "land") || json_is(op, "type", "draft_write")) {
            (json_is(op, "type", "land") ? draft_orders_land : draft_orders_write)(tree, task, order);
            return;
        }
        for (size_t i = 0; i < COUNT_OF(ops); i++)
            served = served || (json_is(op, "type", ops[i].type) && ops[i].serve(tree, task, op, &err));
    }
    telling_flush(tree);
    task_reply(task, served ? NULL : &err, NULL, VIEW(""));
}

const struct service_entry draft_orders[] = {
    {"use_draft", draft_orders_serve_use, false},
    {"draft_summary", draft_orders_serve_summary, false},
    {"draft", draft_orders_serve_op, false},
    {0},
};
