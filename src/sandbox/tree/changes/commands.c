#include "sandbox/tree/changes/commands.h"

#include "core/os/file.h"
#include "sandbox/tree/changes/division.h"
#include "sandbox/tree/changes/made.h"
#include "sandbox/tree/changes/proposal.h"
#include "sandbox/tree/changes/report.h"
#include "sandbox/tree/draft/build_times.h"
#include "sandbox/tree/draft/drafting.h"
#include "sandbox/tree/draft/output.h"
#include "sandbox/tree/harvest/harvest.h"
#include "sandbox/tree/masks/mask_orders.h"
#include "sandbox/tree/mirror/mirror.h"
#include "sandbox/tree/mirror/reuniting.h"
#include "sandbox/tree/repository/repository.h"
#include "sandbox/tree/undo/undo_land.h"
#include "sandbox/tree/workspace/change.h"
#include "sandbox/tree/workspace/moved.h"

#include <fcntl.h>
#include <string.h>

static void commands_conclude(struct proposal *proposal)
{
    AUTO_BUF struct buf words = {0};
    made_record(proposal->tree, &proposal->survey);
    survey_phrase(&words, &proposal->survey);
    repository_phrase(&words, proposal->git, true);
    repository_phrase(&proposal->drafted_words, proposal->git, false);
    buf_append_string(&words, ". ");
    strings_join(&words, &proposal->remarks, " ");
    if (proposal->changes.count || repository_lands(proposal->git))
        report_words(proposal->landing, "Landed: ", buf_string(&words), "");
    if (proposal->drafted_words.len)
        report_words(proposal->landing, "In the draft: ", buf_string(&proposal->drafted_words), ". ");
    if (proposal->kept_back)
        report_words(proposal->landing, "", proposal->remarks.items[0], " ");
}

/* How the harvest tells a command's output from its source. */
struct sorting {
    struct tree *tree;
    struct output_rules rules;
    bool keeps_output;
    struct repository_work *git;
};

static int commands_unit_of(void *context, const struct change *change)
{
    struct sorting *sorting = context;
    const struct draft *draft = sorting->tree->draft;
    const struct draft_path *unit = draft ? manifest_find_unit(&draft->manifest, change->place.name) : NULL;
    return unit ? (int)strlen(unit->name) : output_unit_of_change(&sorting->rules, change);
}

/* A cache that goes with its folder is landed with that, file by file. */
static bool commands_takes_whole(void *context, const char *name, bool with_folder)
{
    const struct sorting *sorting = context;
    const struct draft_path *path =
        sorting->keeps_output ? manifest_find(&sorting->tree->draft->manifest, view_of(name)) : NULL;
    return sorting->keeps_output && !(path && (path->held.kind == HELD_SOURCE || path->sources_below)) &&
           !(with_folder && survey_is_disposable(name, false));
}

static bool commands_is_repository(void *context, size_t root, const char *relative, bool is_new)
{
    const struct sorting *sorting = context;
    return repository_claims(sorting->git, root, relative, is_new);
}

/* A power cut can leave git's files torn, which must not cost a recovered job its other work. */
static bool commands_gather_git(struct proposal *proposal, struct error *err)
{
    const struct workspace *workspace = proposal->tree->workspace;
    unsigned complaints = workspace->git_complaints;
    if (repository_harvest(&proposal->git, proposal->task, err))
        return true;
    if (!proposal->salvaged || (err->kind != ERROR_INVALID && workspace->git_complaints == complaints))
        return false;
    report_notice(proposal->task, "warning", "A job of an earlier run is recovered without its git changes: %s.",
                  err->message);
    repository_end(proposal->git);
    proposal->git = NULL;
    return true;
}

static bool commands_gather(struct proposal *proposal, const struct overlay *overlay, const struct mirror *mirror,
                            int hangup, struct error *err)
{
    struct tree *tree = proposal->tree;
    struct harvested harvested = {0};
    if (!drafting_refresh(tree, err))
        return false;
    AUTO_FREE char *path = path_join(overlay->layers[0], PLAN_LAYER_UPPER);
    AUTO_FD int upper = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    proposal->git = repository_begin_step(tree, overlay->git, overlay->layers);
    struct sorting sorting = {tree, output_rules_of(tree, upper), division_keeps_output(proposal), proposal->git};
    const struct harvest_setup setup = {
        &tree->view.layout,     hangup,  &tree->rules, commands_unit_of, commands_takes_whole,
        commands_is_repository, &sorting};
    harvest_overlay(&harvested, overlay, &setup);
    output_rules_free(&sorting.rules);
    proposal->changes = harvested.changes;
    proposal->drafted = harvested.output;
    proposal->serial = overlay->serial;
    proposal->since_ns = overlay->began_ns ? overlay->began_ns : drafting_now_ns(tree);
    if (harvested.left_out[0]) {
        report_words(proposal->task, "Left out: ", harvested.left_out, ". ");
        report_notice(proposal->task, "warning", "Left out of the command's changes: %s", harvested.left_out);
    }
    *err = harvested.unlandable;
    if (err->message[0])
        return false;
    reuniting_restore(&proposal->changes, mirror, proposal->git, proposal->task);
    if (!commands_gather_git(proposal, err))
        return false;
    reuniting_merge(&proposal->changes, mirror, proposal->git, proposal->task);
    return true;
}

static bool commands_prepare(struct proposal *proposal, struct error *err)
{
    struct tree *tree = proposal->tree;
    if (json_true(proposal->order, "plan"))
        return error_set(err, ERROR_USAGE, "nothing lands in plan mode");
    return workspace_check_unmoved(tree->workspace, err);
}

static void commands_mind_saves(struct proposal *proposal, int64_t number)
{
    AUTO_STRINGS struct strings saved = {0};
    if (!build_times_has_product(&proposal->changes) && !build_times_has_product(&proposal->drafted))
        return;
    scans_list_replaced(&saved, masks_scans(proposal->tree), number);
    int64_t saved_ns = build_times_first_save(proposal->tree, &saved, proposal->since_ns);
    if (saved_ns == INT64_MAX)
        return;
    build_times_precede(&proposal->changes, saved_ns);
    build_times_precede(&proposal->drafted, saved_ns);
}

void commands_propose(struct proposal *proposal, int64_t number, int hangup)
{
    const struct overlay *overlay = scans_overlay(masks_scans(proposal->tree), number);
    struct error err;
    bool sound = (overlay || error_set(&err, ERROR_FAILED, "the workspace process ended while the command ran")) &&
                 commands_gather(proposal, overlay, mirrors_find(proposal->tree, number), hangup, &err) &&
                 (proposal_is_empty(proposal) || commands_prepare(proposal, &err));
    if (sound)
        commands_mind_saves(proposal, number);
    if (sound && !proposal_is_empty(proposal))
        proposal_offer(proposal);
    else
        proposal_end(proposal, sound ? NULL : &err, NULL);
}

void commands_serve_harvest(void *context, struct task *task, struct message *order)
{
    struct tree *tree = context;
    AUTO_FD int hangup = peer_take_descriptor(service_peer(tree->service));
    struct proposal *proposal = proposal_new(tree, task, order, PROPOSAL_COMMAND);
    struct error err;
    proposal->conclude = commands_conclude;
    int64_t number = json_integer(proposal->order, "permit", 0);
    if (masks_finish_job(tree, number, proposal->mode == MODE_AUTO, &err))
        commands_propose(proposal, number, hangup);
    else
        proposal_end(proposal, &err, NULL);
}

static void commands_note_direct(void *context, const struct error *failure)
{
    struct proposal *proposal = context;
    const struct undo_record record = {.kind = UNDO_DIRECT};
    struct error err;
    if (failure || !undo_record_fileless(&proposal->lock.store, &proposal->step, &record, &err))
        report_notice(proposal->task, "warning", "The undo log does not know of this command: %s",
                      failure ? failure->message : err.message);
    proposal_end(proposal, NULL, NULL);
}

void commands_serve_observe(void *context, struct task *task, struct message *order)
{
    struct tree *tree = context;
    struct proposal *proposal = proposal_new(tree, task, order, PROPOSAL_OBSERVED);
    struct error err;
    bool known = scans_changes(masks_scans(tree), json_integer(proposal->order, "permit", 0), &proposal->changes, &err);
    report_direct(tree, task, &proposal->changes);
    /* A job and an MCP server belong to no step, so undo is not told of their changes. */
    if (!known || !proposal->changes.count || !json_true(proposal->order, "undoable")) {
        proposal_end(proposal, known ? NULL : &err, NULL);
        return;
    }
    proposal->lock =
        (struct undo_lock){.tree = tree, .task = task, .locked = commands_note_direct, .context = proposal};
    undo_lock_take(&proposal->lock, proposal->order);
}
