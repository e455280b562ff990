#include "sandbox/tree/undo/undo_drafts.h"

#include "core/os/file.h"
#include "sandbox/tree/draft/catch_up.h"
#include "sandbox/tree/draft/reversal.h"
#include "sandbox/tree/draft/shelf.h"
#include "sandbox/tree/draft/shelf_upkeep.h"
#include "sandbox/tree/draft/upkeep.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void undo_drafts_free(struct undo_drafts *drafts)
{
    json_free_variable(&drafts->parts);
}

static bool undo_drafts_holds_source(const struct manifest *manifest, const struct past *past)
{
    for (const struct past_item *item = past->items; item != END_OF(past->items, past->revision.count); item++)
        if (!item->spent && history_is_of_source(item) && held_is_pending(manifest_held(manifest, item->item->name)))
            return true;
    return history_has_git_work(past);
}

static bool undo_drafts_had_source(const struct past *past)
{
    for (const struct past_item *item = past->items; item != END_OF(past->items, past->revision.count); item++)
        if (!item->spent && held_is_pending(&item->item->held))
            return true;
    return false;
}

/* What the model is told of. */
static void undo_drafts_add_entries(struct undo_record *record, const struct past *past)
{
    for (const struct past_item *item = past->items; item != END_OF(past->items, past->revision.count); item++) {
        const struct held *held = &item->item->held;
        if (held->kind == HELD_NONE && item->before->kind == HELD_NONE)
            continue;
        *ARRAY_PUSH(record->entries, record->count) =
            (struct undo_entry){.name = string_copy(item->item->name),
                                .after.kind = held->kind == HELD_NONE ? item->before->base.kind : held->now.kind};
    }
    if (json_get(past->revision.facts, "git"))
        *ARRAY_PUSH(record->entries, record->count) = (struct undo_entry){.name = string_copy(".git/index")};
}

static struct undo_record undo_drafts_describe(const struct draft *draft, const struct past *past)
{
    const cJSON *facts = past->revision.facts;
    int64_t serial = past->revision.serial;
    struct undo_record record = {.id = string_format("%s/%" PRId64, draft->id, serial),
                                 .run = string_copy(json_text(facts, "run")),
                                 .step = json_integer(facts, "step", 0),
                                 .began_ms = json_integer(facts, "began_ms", serial),
                                 .time_ms = serial,
                                 .made_ms = serial,
                                 .label = string_copy(json_text(facts, "label")),
                                 .in_conversation = json_true(facts, "conversation"),
                                 .draft = string_copy(draft->id),
                                 .settled = true,
                                 .landed = true};
    if (past->kind == PAST_STEP) {
        record.standing = history_is_live(past);
        record.holds_source = undo_drafts_holds_source(&draft->manifest, past);
        record.cancelled = !record.holds_source && undo_drafts_had_source(past);
        return record;
    }
    record.kind = past->kind == PAST_UNDO ? UNDO_UNDO : UNDO_REDO;
    record.standing = past->standing;
    undo_drafts_add_entries(&record, past);
    return record;
}

/* Both lists keep their own order, whatever the clock did. */
static void undo_drafts_interleave(struct undo_log *log, struct undo_log *added)
{
    struct undo_log both = {.forgotten_ms = log->forgotten_ms};
    for (size_t old = 0, new = 0; old < log->count || new < added->count;) {
        bool is_old =
            new == added->count || (old < log->count && log->records[old].time_ms <= added->records[new].time_ms);
        *ARRAY_PUSH(both.records, both.count) = is_old ? log->records[old++] : added->records[new ++];
    }
    free(log->records);
    free(added->records);
    *log = both;
}

static bool undo_drafts_add_own(struct tree *tree, void *context, struct error *err)
{
    struct undo_log *log = context;
    AUTO_HISTORY struct history history = {0};
    if (!drafting_lock(tree, false, err))
        return false;
    bool loaded = history_load(&history, &tree->draft->manifest, err);
    drafting_unlock(tree);
    struct undo_log added = {0};
    size_t landed = 0;
    for (size_t i = 0; loaded && i < history.count; i++) {
        const struct past *past = &history.revisions[i];
        if (past->kind <= PAST_REDO)
            *ARRAY_PUSH(added.records, added.count) = undo_drafts_describe(tree->draft, past);
        for (; past->kind == PAST_LANDING && landed < added.count; landed++)
            added.records[landed].landing = past->revision.serial;
        if (past->kind == PAST_SNAPSHOT && json_integer(past->revision.facts, "forgotten_ms", 0) > log->forgotten_ms)
            log->forgotten_ms = json_integer(past->revision.facts, "forgotten_ms", 0);
    }
    undo_drafts_interleave(log, &added);
    return loaded;
}

bool undo_drafts_add_records(struct undo_log *log, struct tree *tree, bool all, struct error *err)
{
    if (!all)
        return !tree->draft || undo_drafts_add_own(tree, log, err);
    shelf_upkeep_follow(tree, NULL, NULL);
    AUTO_FREE char *shelf = drafting_shelf(tree);
    AUTO_STRINGS struct strings ids = {0};
    if (!folder_list(&ids, shelf, err))
        return err->kind == ERROR_NOT_FOUND;
    for (size_t i = 0; i < ids.count; i++)
        if (!shelf_visit(tree, ids.items[i], undo_drafts_add_own, log, err))
            return false;
    return true;
}

static cJSON *undo_drafts_part(struct undo_drafts *drafts, const char *id, const struct undo_step *step,
                               const struct undo_record *restoration)
{
    if (!drafts->parts)
        drafts->parts = json_new_array();
    cJSON *part = NULL;
    cJSON_ArrayForEach(part, drafts->parts) {
        if (json_is(part, "id", id))
            return part;
    }
    part = json_set(drafts->parts, NULL, json_new_object());
    json_set_string(part, "id", id);
    cJSON *facts = json_set(part, "facts", json_new_object());
    json_set_string(facts, "kind", restoration->kind == UNDO_UNDO ? "undo" : "redo");
    json_set_string(facts, "run", step->run);
    json_set_integer(facts, "step", step->number);
    json_set_integer(facts, "began_ms", step->began_ms);
    json_set_string(facts, "label", restoration->label);
    json_set_bool(facts, "conversation", restoration->in_conversation);
    json_set(facts, "reverts", json_new_array());
    return part;
}

/* What is done to one draft. */
struct draft_visit {
    cJSON *part;
    struct reversal_order order;
    struct undo_limits limits;
    bool (*act)(struct tree *tree, const struct reversal_order *order, struct error *err);
};

static bool undo_drafts_visit(struct tree *tree, void *context, struct error *err)
{
    struct draft_visit *visit = context;
    const struct manifest *manifest = &tree->draft->manifest;
    bool planning = visit->act == reversal_foresee;
    if ((planning && !catch_up(tree, CATCH_UP_TO_READ, err)) || !drafting_lock(tree, false, err))
        return false;
    if (planning)
        json_set_integer(visit->part, "serial", manifest->serial);
    visit->order.facts = json_get(visit->part, "facts");
    bool done = false;
    if (tree->draft->paused)
        error_format(err, ERROR_STALE, "nothing was changed: %s", tree->draft->paused);
    else if (drafting_is_mounted(tree))
        error_format(err, ERROR_STALE, "a command is running in the draft %s; try again when it has ended",
                     tree->draft->id);
    else if (!visit->act && manifest->serial != json_integer(visit->part, "serial", 0))
        error_format(err, ERROR_STALE, "nothing was changed, because the draft changed meanwhile; try again");
    else
        done = !visit->act || visit->act(tree, &visit->order, err);
    drafting_unlock(tree);
    /* The next step tries again, and says why this failed. */
    if (done && visit->act == reversal_commit)
        (void)!upkeep_follow(tree, false, visit->limits, &(struct error){0});
    return done;
}

static bool undo_drafts_visit_all(const struct undo_drafts *drafts, struct tree *tree, struct draft_visit visit,
                                  struct error *err)
{
    cJSON_ArrayForEach(visit.part, drafts->parts) {
        if (!shelf_visit(tree, json_text(visit.part, "id"), undo_drafts_visit, &visit, err))
            return false;
    }
    return true;
}

bool undo_drafts_plan(struct undo_drafts *drafts, struct changes *changes, struct tree *tree,
                      const struct undo_log *log, const struct undo_step *step, struct undo_record *restoration,
                      struct error *err)
{
    struct strings landed = {0};
    drafts->limits = step->limits;
    for (const struct undo_record *record = log->records; record != END_OF(log->records, log->count); record++) {
        if (!strings_contain(&restoration->reverts, record->id))
            continue;
        if (!record->draft) {
            strings_add(&landed, record->id);
            continue;
        }
        cJSON *facts = json_get(undo_drafts_part(drafts, record->draft, step, restoration), "facts");
        json_set_integer(json_get(facts, "reverts"), NULL, record->time_ms);
    }
    strings_free(&restoration->reverts);
    restoration->reverts = landed;
    return undo_drafts_visit_all(
        drafts, tree, (struct draft_visit){.order = {.changes = changes, .git = &drafts->git}, .act = reversal_foresee},
        err);
}

bool undo_drafts_check(const struct undo_drafts *drafts, struct tree *tree, struct error *err)
{
    return undo_drafts_visit_all(drafts, tree, (struct draft_visit){0}, err);
}

bool undo_drafts_commit(const struct undo_drafts *drafts, struct tree *tree, struct strings *remarks, struct error *err)
{
    bool done = undo_drafts_visit_all(
        drafts, tree, (struct draft_visit){.order.remarks = remarks, .limits = drafts->limits, .act = reversal_commit},
        err);
    if (drafts->parts)
        undo_store_note_restored(tree->folders.undo, tree->layout->roots[0].path, clock_wall_ms());
    return done;
}
