#include "sandbox/tree/changes/proposal.h"

#include "core/proto/fields.h"
#include "sandbox/tree/changes/division.h"
#include "sandbox/tree/changes/overtaking.h"
#include "sandbox/tree/changes/renames.h"
#include "sandbox/tree/changes/report.h"
#include "sandbox/tree/draft/catch_up.h"
#include "sandbox/tree/draft/telling.h"
#include "sandbox/tree/repository/repository.h"
#include "sandbox/tree/undo/undo_restore.h"
#include "sandbox/tree/workspace/change.h"
#include "sandbox/tree/workspace/read.h"

#include <stdlib.h>

void proposal_end(struct proposal *proposal, const struct error *failure, cJSON *fields)
{
    if (proposal->ending)
        proposal->ending(proposal, failure);
    struct proposal **link = &proposal->tree->proposals;
    while (*link != proposal)
        link = &(*link)->next;
    *link = proposal->next;
    undo_lock_release(&proposal->lock);
    task_reply(proposal->task, failure, fields, VIEW(""));
    survey_free(&proposal->survey);
    undo_forecast_free(&proposal->forecast);
    changes_free(&proposal->changes);
    changes_free(&proposal->drafted);
    repository_end(proposal->git);
    free(proposal->with_git.items);
    changes_free(&proposal->parents);
    json_free_variable(&proposal->drafted_summary);
    buf_free(&proposal->drafted_words);
    buf_free(&proposal->bases);
    undo_record_free(&proposal->restoration);
    undo_drafts_free(&proposal->in_drafts);
    strings_free(&proposal->caveats);
    strings_free(&proposal->remarks);
    json_free_variable(&proposal->order);
    free(proposal);
}

bool proposal_is_empty(const struct proposal *proposal)
{
    return !proposal->changes.count && !proposal->drafted.count && !proposal->git;
}

bool proposal_begin_step(struct proposal *proposal, struct error *err)
{
    struct tree *tree = proposal->tree;
    if (!catch_up(tree, CATCH_UP_TO_STEP, err))
        return false;
    telling_warn(tree);
    proposal->serial = tree->draft ? tree->draft->manifest.serial : 0;
    proposal->since_ns = drafting_now_ns(tree);
    return true;
}

struct proposal *proposal_find(const struct tree *tree, int64_t action)
{
    for (struct proposal *proposal = tree->proposals; proposal; proposal = proposal->next)
        if (proposal->offered && !proposal->landing && proposal->step.action == action)
            return proposal;
    return NULL;
}

/* A rebase's todo and packed-refs are judged by what they hold. What was judged is then what lands. */
static void proposal_load_if_judged_by_content(struct tree *tree, struct change *change)
{
    const char *name = change->place.name;
    struct error err;
    bool candidate = view_ends(view_of(name), "todo") || view_ends(view_of(name), "/packed-refs");
    if (!candidate || !change->source || change->after.kind != NODE_FILE ||
        workspace_classify(tree->workspace, &tree->rules, name, false, NULL) != PATH_GUARDED)
        return;
    if (!change_load(&change->content, change, WORKSPACE_MAX_FILE, &err)) {
        buf_free(&change->content);
        return;
    }
    string_replace(&change->source, NULL);
    change->source_movable = false;
    change->exact_mode = true;
}

static void proposal_send(struct proposal *proposal)
{
    struct tree *tree = proposal->tree;
    struct survey survey;
    struct error err;
    tree_renew_rules(tree);
    bool step = proposal->kind == PROPOSAL_EDIT || proposal->kind == PROPOSAL_COMMAND;
    bool divided = step ? division_make(proposal, &err) : repository_propose(proposal->git, &proposal->changes, &err);
    if (!divided || proposal_is_empty(proposal)) {
        proposal_end(proposal, divided ? NULL : &err, NULL);
        return;
    }
    if (proposal->kind == PROPOSAL_COMMAND || proposal->kind == PROPOSAL_DRAFT) {
        renames_carry_attributes(tree, &proposal->changes);
        for (size_t i = 0; i < proposal->changes.count; i++)
            proposal_load_if_judged_by_content(tree, &proposal->changes.items[i]);
    }
    overtaking_prepare(proposal);
    survey_take(&survey, tree, &proposal->changes, proposal->kind != PROPOSAL_EDIT);
    undo_foresee(&proposal->forecast, tree, &proposal->step, &proposal->changes, &survey);
    proposal->survey = survey;
    proposal->offered = true;
    report_changes(proposal->task, &proposal->changes, &survey);
    proposal->reported =
        proposal->changes.count +
        (proposal->kind == PROPOSAL_RESTORATION ? undo_restore_report(proposal) : division_report(proposal));
    proposal->reported += repository_report(proposal->git, proposal->task);
    report_diffs(tree, proposal->task, &survey);
    cJSON *report = message_new("proposed");
    bool lands = proposal->changes.count || repository_lands(proposal->git) || !proposal->drafted_summary;
    if (proposal->kind != PROPOSAL_EDIT)
        repository_summarise(
            json_set(report, "summary", lands ? survey_summarise(&survey) : json_copy(proposal->drafted_summary)),
            proposal->git);
    if (proposal->kind == PROPOSAL_DRAFT) {
        json_set_string(report, "draft", tree->draft->id);
        json_set_integer(report, "serial", proposal->serial);
    }
    AUTO_BUF struct buf warning = {0};
    buf_append(&warning, buf_view(&proposal->forecast.warning));
    if (proposal->kind == PROPOSAL_RESTORATION)
        undo_restore_warn(&warning, &proposal->changes);
    if (*json_text(proposal->order, "sent"))
        buf_format(&warning, "The command has already sent data to %s. Rejecting does not take that back.",
                   json_text(proposal->order, "sent"));
    if (warning.len)
        json_set_view(report, "warning", view_trim(buf_view(&warning)));
    task_report(proposal->task, report, VIEW(""));
}

static bool proposal_has_mask(const struct proposal *proposal, struct view content)
{
    const cJSON *mask = NULL;
    cJSON_ArrayForEach(mask, json_array(proposal->order, "masks")) {
        if (view_find(content, view_of(mask->valuestring)) != NOT_FOUND)
            return true;
    }
    return false;
}

/* A file tool's masks are put back wherever they are. A command's matter only in a file that it rewrites. */
static bool proposal_may_lose_secret(const struct proposal *proposal, const struct change *change)
{
    if (!cJSON_GetArraySize(json_array(proposal->order, "masks")) || change->after.kind != NODE_FILE)
        return false;
    if (proposal->kind == PROPOSAL_EDIT)
        return change->place.root != ROOT_OUTSIDE;
    /* A draft's source was checked when it was folded, and its output is read only now. */
    bool unchecked = proposal->kind == PROPOSAL_COMMAND || (proposal->kind == PROPOSAL_DRAFT && change->unit > 0);
    return unchecked && change->before.kind == NODE_FILE && change->after.size <= WORKSPACE_MAX_FILE;
}

/* Leaves `fields` empty unless the new content has a mask. Only the gate knows what a mask stands for. */
static bool proposal_describe_masked(struct buf *fields, const struct proposal *proposal, const struct change *change,
                                     struct error *err)
{
    struct tree *tree = proposal->tree;
    AUTO_BUF struct buf after = {0};
    if (!proposal_may_lose_secret(proposal, change))
        return true;
    if (!change_load(&after, change, WORKSPACE_MAX_FILE, err))
        return false;
    if (!proposal_has_mask(proposal, buf_view(&after)))
        return true;
    struct reading reading = {0};
    bool unseen = proposal->kind == PROPOSAL_EDIT && !change->before.digest.hex[0];
    bool known = unseen || workspace_read(proposal->kind == PROPOSAL_DRAFT ? tree->workspace : &tree->view, &reading,
                                          &change->place, 1, &tree->rules, err);
    AUTO_BUF struct buf before = reading.bytes;
    field_add(fields, buf_view(&before));
    field_add(fields, buf_view(&after));
    return known;
}

void proposal_offer(struct proposal *proposal)
{
    for (; proposal->unmasked < proposal->changes.count; proposal->unmasked++) {
        AUTO_BUF struct buf fields = {0};
        struct error err;
        if (!proposal_describe_masked(&fields, proposal, &proposal->changes.items[proposal->unmasked], &err)) {
            proposal_end(proposal, &err, NULL);
            return;
        }
        if (fields.len) {
            cJSON *report = message_new("masked");
            json_set_bool(report, "edited", proposal->kind == PROPOSAL_EDIT);
            task_report(proposal->task, report, buf_view(&fields));
            return;
        }
    }
    proposal_send(proposal);
}

static void proposal_take_unmasked(struct proposal *proposal, const struct message *answer)
{
    struct change *change = &proposal->changes.items[proposal->unmasked++];
    struct view content = buf_view(&answer->body);
    if (proposal->kind != PROPOSAL_EDIT && json_string(answer->json, "lost")) {
        struct error err;
        error_format(
            &err, ERROR_INVALID,
            "%s would get the text %s in place of the secret that it stands for; leave that value as it is, or "
            "use edit_file",
            change->place.name, json_text(answer->json, "lost"));
        proposal_end(proposal, &err, NULL);
        return;
    }
    if (proposal->kind == PROPOSAL_EDIT) {
        buf_truncate(&change->content, 0);
        buf_append(&change->content, content);
        change->after.size = content.len;
        change->after.digest = digest_of(content);
    }
    proposal_offer(proposal);
}

static void proposal_on_message(void *context, struct message *message)
{
    struct proposal *proposal = context;
    if (message_is(message, "cancel") && !proposal->landing)
        proposal_end(proposal, NULL, NULL);
    else if (message_is(message, "unmasked") && !proposal->offered && proposal->unmasked < proposal->changes.count)
        proposal_take_unmasked(proposal, message);
    else if (message_is(message, "recorded") && proposal->recorded)
        proposal->recorded(proposal);
    else
        undo_lock_hear(&proposal->lock, message);
}

struct proposal *proposal_new(struct tree *tree, struct task *task, struct message *order, enum proposal_kind kind)
{
    struct proposal *proposal = memory_new(1, sizeof *proposal);
    *proposal = (struct proposal){.tree = tree,
                                  .next = tree->proposals,
                                  .kind = kind,
                                  .task = task,
                                  .order = order->json,
                                  .step = undo_step_read(order->json)};
    int mode = name_index(mode_names, json_text(order->json, "mode"));
    proposal->mode = mode < 0 ? MODE_PLAN : (enum mode)mode;
    order->json = NULL;
    tree->proposals = proposal;
    task_listen(task, proposal_on_message, proposal);
    return proposal;
}
