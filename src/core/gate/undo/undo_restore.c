#include "core/gate/undo/undo_restore.h"

#include "core/base/utf8.h"
#include "core/gate/action.h"
#include "core/gate/events.h"
#include "core/gate/files/landing.h"
#include "core/gate/resume/resume_replay.h"
#include "core/gate/undo/undo_plan.h"

#include <inttypes.h>
#include <stdlib.h>

struct restoration {
    struct gate *gate;
    struct undo_record record; /* its kind, its label and what it reverts */
    struct undo_plan plan;
    uint64_t steps; /* how many to undo, or 0 for this conversation's from `first_step` on */
    int64_t first_step;
    bool direct; /* a direct command changed files in them */
    void (*then)(struct gate *gate, int64_t step);
};

bool undo_check_idle(const struct gate *gate, struct error *err)
{
    bool busy = gate->turn.running || gate->undo.restoration;
    for (const struct action *action = gate->actions; action; action = action->next)
        busy = busy || action->request || action->by_person;
    return !busy || error_set(err, ERROR_USAGE, "work is under way; wait for it, or interrupt it with Esc");
}

static void fail(struct gate *gate, const struct error *failure)
{
    if (gate_is_headless(gate))
        gate_fail(gate, failure);
    else
        events_error(gate, 0, failure);
}

static void list_changes(struct buf *text, const struct changes *changes)
{
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = &changes->items[i];
        buf_append_string(text, change->after.kind == NODE_ABSENT ? "\n  removed  " : "\n  restored ");
        utf8_escape(text, view_of(change->place.name), ESCAPE_LINE);
        buf_append_string(text, change->place.folder ? "/" : "");
    }
}

static void report(const struct restoration *restoration, const struct changes *changes)
{
    struct gate *gate = restoration->gate;
    AUTO_BUF struct buf text = {0};
    buf_format(&text, "%s %s: %zu %s.", restoration->record.kind == UNDO_UNDO ? "Undid" : "Redid",
               restoration->record.label, changes->count, changes->count == 1 ? "change" : "changes");
    for (size_t i = 0; i < restoration->plan.remarks.count; i++)
        events_notice(gate, "warning", "%s", restoration->plan.remarks.items[i]);
    if (!gate_is_headless(gate)) {
        events_notice(gate, "info", "%s", buf_string(&text));
        return;
    }
    list_changes(&text, changes);
    string_replace(&gate->tally.output, buf_string(&text));
    gate_end(gate, "done", STATUS_DONE, NULL);
}

static void conclude(void *context, const struct changes *changes, const struct error *failure)
{
    struct restoration *restoration = context;
    struct gate *gate = restoration->gate;
    gate->undo.restoration = NULL;
    if (failure)
        fail(gate, failure);
    else if (restoration->record.reverts.count)
        report(restoration, changes);
    else
        events_notice(gate, "info", "No file has changed since then.");
    if (!failure && restoration->then)
        restoration->then(gate, restoration->first_step);
    undo_record_free(&restoration->record);
    undo_plan_free(&restoration->plan);
    free(restoration);
}

static bool is_wanted(const struct restoration *restoration, const struct undo_record *record,
                      const struct strings *steps, const char *step)
{
    if (!record->standing || (record->kind != UNDO_CHANGE && record->kind != UNDO_DIRECT))
        return false;
    if (restoration->steps)
        return steps->count < restoration->steps || strings_contain(steps, step);
    return (string_equal(record->run, restoration->gate->run_id) && record->step >= restoration->first_step) ||
           resume_replay_covers(restoration->gate, record, restoration->first_step);
}

/* Pruning drops the oldest steps, so the first one that a rewind needs speaks for all. */
static bool check_kept(const struct gate *gate, const struct undo_log *log, int64_t first_step, struct error *err)
{
    size_t needed = 0;
    while (needed < gate->undo.landed_count && gate->undo.landed[needed] < first_step)
        needed++;
    bool kept = needed == gate->undo.landed_count;
    for (size_t i = 0; i < log->count && !kept; i++)
        kept = log->records[i].step == gate->undo.landed[needed] && string_equal(log->records[i].run, gate->run_id);
    return (kept && resume_replay_is_kept(gate, log, first_step)) ||
           error_set(err, ERROR_NOT_FOUND,
                     "the files cannot go back that far: their copies were dropped (undo.maxBytes, undo.days)");
}

static bool choose_undone(struct restoration *restoration, const struct undo_log *log, struct error *err)
{
    AUTO_STRINGS struct strings steps = {0};
    const char *oldest = NULL;
    if (!restoration->steps && !check_kept(restoration->gate, log, restoration->first_step, err))
        return false;
    for (size_t i = log->count; i-- > 0;) {
        const struct undo_record *record = &log->records[i];
        AUTO_FREE char *step = string_format("%s %" PRId64, record->run, record->step);
        if (!is_wanted(restoration, record, &steps, step))
            continue;
        if (!strings_contain(&steps, step))
            strings_add(&steps, step);
        strings_add(&restoration->record.reverts, record->id);
        restoration->direct |= record->kind == UNDO_DIRECT;
        oldest = record->label;
    }
    if (!oldest)
        return !restoration->steps || error_set(err, ERROR_NOT_FOUND, "there is nothing to undo in this workspace");
    if (steps.count < restoration->steps)
        return error_set(err, ERROR_USAGE, "only %zu %s can be undone, so nothing was changed", steps.count,
                         steps.count == 1 ? "step" : "steps");
    restoration->record.label = steps.count == 1 ? string_format("\"%s\"", oldest)
                                                 : string_format("%zu steps, from \"%s\" on", steps.count, oldest);
    return true;
}

static bool choose_redone(struct restoration *restoration, const struct undo_log *log, struct error *err)
{
    for (size_t i = log->count; i-- > 0;) {
        const struct undo_record *record = &log->records[i];
        if (record->landed && (record->kind == UNDO_CHANGE || record->kind == UNDO_DIRECT))
            break;
        if (record->standing && record->kind == UNDO_UNDO) {
            strings_add(&restoration->record.reverts, record->id);
            restoration->record.label = string_copy(record->label);
            return true;
        }
    }
    return error_set(err, ERROR_NOT_FOUND, "there is nothing to redo: no undo came after the last change");
}

/* An undo that changes no file is still recorded, so that the next one reaches the step before. */
static bool pass_over(struct restoration *restoration, const struct undo_store *store, struct error *err)
{
    const struct undo_record *record = &restoration->record;
    if (record->reverts.count && !undo_record_fileless(restoration->gate, store, record, err))
        return false;
    return !restoration->direct || restoration->then ||
           error_set(err, ERROR_FAILED,
                     "%s cannot be undone: a direct command changed the files, and no copies were kept. Another undo "
                     "takes back the step before it",
                     record->label);
}

static bool prepare(struct restoration *restoration, struct error *err)
{
    struct gate *gate = restoration->gate;
    AUTO_UNDO_STORE struct undo_store store = {0};
    AUTO_UNDO_LOG struct undo_log log = {0};
    if (!undo_open_store(gate, &store, err) || !undo_store_load(&store, &log, err) ||
        !(restoration->record.kind == UNDO_UNDO ? choose_undone : choose_redone)(restoration, &log, err) ||
        !undo_plan_make(&restoration->plan, gate, &store, &log, &restoration->record.reverts, err))
        return false;
    if (restoration->direct)
        strings_add(&restoration->plan.remarks, "What a direct command changed cannot be undone, and stays.");
    return restoration->plan.changes.count > 0 || pass_over(restoration, &store, err);
}

static void restore(struct gate *gate, struct restoration request)
{
    struct error err;
    if (!undo_check_idle(gate, &err)) {
        fail(gate, &err);
        return;
    }
    struct restoration *restoration = memory_new(1, sizeof *restoration);
    *restoration = request;
    restoration->gate = gate;
    gate->undo.restoration = &restoration->record;
    undo_start_step(gate, "");
    if (!prepare(restoration, &err))
        conclude(restoration, &(struct changes){0}, &err);
    else if (restoration->plan.changes.count == 0)
        conclude(restoration, &(struct changes){0}, NULL);
    else
        landing_submit(gate, &restoration->plan.changes, 0, conclude, restoration);
}

void undo_serve(struct gate *gate, const cJSON *op)
{
    const char *argument = json_string(op, "argument");
    uint64_t steps = 1;
    if (!argument || (view_to_number(view_of(argument), &steps) && steps > 0)) {
        restore(gate, (struct restoration){.record.kind = UNDO_UNDO, .steps = steps});
        return;
    }
    struct error err;
    error_format(&err, ERROR_USAGE, "undo takes one number of steps, from 1 up, not \"%s\"", argument);
    fail(gate, &err);
}

void undo_serve_redo(struct gate *gate, const cJSON *op)
{
    (void)op;
    restore(gate, (struct restoration){.record.kind = UNDO_REDO});
}

void undo_since(struct gate *gate, int64_t step, void (*then)(struct gate *gate, int64_t step))
{
    restore(gate, (struct restoration){.record.kind = UNDO_UNDO, .first_step = step, .then = then});
}
