#include "core/gate/undo/undo_restore.h"

#include "core/base/utf8.h"
#include "core/gate/files/landing.h"
#include "core/gate/state.h"
#include "core/gate/undo/undo_land.h"
#include "core/gate/undo/undo_lock.h"
#include "core/gate/undo/undo_past.h"
#include "core/gate/undo/undo_plan.h"

#include <inttypes.h>
#include <stdlib.h>

struct restoration {
    struct run *run;
    struct undo_record record; /* without entries */
    struct undo_plan plan;
    uint64_t steps; /* how many to undo, or 0 for this conversation's from `first_step` on */
    int64_t first_step;
    bool anybodys; /* the steps are the workspace's last, whoever made them */
    bool direct;   /* a direct command changed files in them */
    void (*then)(struct run *run, int64_t step);
};

/* Jobs and MCP servers belong to the run and to no step, so they are no obstacle. */
static bool check_no_step_runs(const struct run *run, struct error *err)
{
    bool busy = agents_are_busy(run);
    for (const struct action *action = actions_first(run_actions(run)); action; action = action->next)
        busy = busy || action->request || action->origin.step;
    return !busy || error_set(err, ERROR_USAGE, "work is under way; wait for it, or interrupt it with Esc");
}

bool undo_check_idle(const struct run *run, struct error *err)
{
    if (run->undo.restoring)
        return error_set(err, ERROR_USAGE, "an undo is under way; wait for it, or interrupt it with Esc");
    return check_no_step_runs(run, err);
}

static void fail(struct run *run, const struct error *failure)
{
    if (run_is_headless(run))
        run_fail(run, failure);
    else
        events_error(run_events(run), 0, failure);
}

static void list_changes(struct buf *text, const struct changes *changes)
{
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = &changes->items[i];
        if (change_is_touch(change))
            continue;
        buf_append_string(text, change->after.kind == NODE_ABSENT ? "\n  removed  " : "\n  restored ");
        utf8_escape(text, view_of(change->place.name), ESCAPE_LINE);
        buf_append_string(text, change->place.folder ? "/" : "");
    }
}

static void report(const struct restoration *restoration, const struct changes *changes)
{
    struct run *run = restoration->run;
    AUTO_BUF struct buf text = {0};
    size_t count = 0;
    for (size_t i = 0; i < changes->count; i++)
        count += !change_is_touch(&changes->items[i]);
    buf_format(&text, "%s %s: %zu %s.", restoration->record.kind == UNDO_UNDO ? "Undid" : "Redid",
               restoration->record.label, count, count == 1 ? "change" : "changes");
    for (size_t i = 0; i < restoration->plan.remarks.count; i++)
        events_notice(run_events(run), "warning", "%s", restoration->plan.remarks.items[i]);
    if (!run_is_headless(run)) {
        events_notice(run_events(run), "info", "%s", buf_string(&text));
        return;
    }
    list_changes(&text, changes);
    run_set_output(run, buf_string(&text));
    run_end(run, "done", STATUS_DONE, NULL);
}

static void conclude(void *context, const struct changes *changes, const struct error *failure)
{
    struct restoration *restoration = context;
    struct run *run = restoration->run;
    run->undo.restoring = false;
    if (failure)
        fail(run, failure);
    else if (restoration->record.reverts.count)
        report(restoration, changes);
    else
        events_notice(run_events(run), "info", "No file has changed since then.");
    if (!failure && restoration->then)
        restoration->then(run, restoration->first_step);
    undo_record_free(&restoration->record);
    undo_plan_free(&restoration->plan);
    free(restoration);
}

static bool is_ours(const struct restoration *restoration, const struct undo_record *record)
{
    const struct run *run = restoration->run;
    return restoration->anybodys ||
           (string_equal(record->run, run_id(run)) && record->step > run->undo.earlier_steps) ||
           undo_past_owns(run, record);
}

static bool is_work(const struct undo_record *record)
{
    return record->kind == UNDO_CHANGE || record->kind == UNDO_DIRECT;
}

static bool is_since(const struct restoration *restoration, const struct undo_record *record)
{
    return (string_equal(record->run, run_id(restoration->run)) && record->step >= restoration->first_step) ||
           undo_past_covers(restoration->run, record, restoration->first_step);
}

/* A record of the newest step that is still `open`. Of one run's steps, that is the one which began last, even if a
 * slow command from before it landed later. */
static const struct undo_record *find_newest_step(const struct undo_log *log, const bool *open)
{
    const struct undo_record *newest = NULL;
    for (size_t i = log->count; i-- > 0;) {
        const struct undo_record *record = &log->records[i];
        if (open[i] && (!newest || (record->step > newest->step && string_equal(record->run, newest->run))))
            newest = record;
    }
    return newest;
}

/* Pruning drops the oldest steps, so the first one that a rewind needs speaks for all. */
static bool check_kept(const struct run *run, const struct undo_log *log, int64_t first_step, struct error *err)
{
    size_t needed = 0;
    while (needed < run->undo.landed_count && run->undo.landed[needed] < first_step)
        needed++;
    bool kept = needed == run->undo.landed_count;
    for (size_t i = 0; i < log->count && !kept; i++)
        kept = log->records[i].step == run->undo.landed[needed] && string_equal(log->records[i].run, run_id(run));
    return (kept && undo_past_is_kept(run, log, first_step)) ||
           error_set(err, ERROR_NOT_FOUND,
                     "the files cannot go back that far: their copies were dropped (undo.maxBytes, undo.days)");
}

static bool choose_undone(struct restoration *restoration, const struct undo_log *log, struct error *err)
{
    if (!restoration->steps && !check_kept(restoration->run, log, restoration->first_step, err))
        return false;
    AUTO_FREE bool *open = memory_new(log->count + 1, sizeof *open);
    bool of_others = false;
    for (size_t i = 0; i < log->count; i++) {
        const struct undo_record *record = &log->records[i];
        bool standing = record->standing && is_work(record);
        open[i] = standing && (restoration->steps ? is_ours(restoration, record) : is_since(restoration, record));
        of_others |= standing && !open[i];
    }
    size_t count = 0;
    const char *oldest = NULL;
    for (const struct undo_record *newest;
         (!restoration->steps || count < restoration->steps) && (newest = find_newest_step(log, open)); count++) {
        oldest = newest->label;
        for (size_t i = 0; i < log->count; i++) {
            if (!open[i] || !undo_is_same_step(&log->records[i], newest))
                continue;
            open[i] = false;
            strings_add(&restoration->record.reverts, log->records[i].id);
            restoration->direct |= log->records[i].kind == UNDO_DIRECT;
        }
    }
    if (!oldest)
        return !restoration->steps ||
               error_set(err, ERROR_NOT_FOUND, "there is nothing to undo in this %s",
                         of_others ? "conversation; /undo any takes back the workspace's last step, whoever made it"
                                   : "workspace");
    if (count < restoration->steps)
        return error_set(err, ERROR_USAGE, "only %zu %s can be undone, so nothing was changed", count,
                         count == 1 ? "step" : "steps");
    restoration->record.label =
        count == 1 ? string_format("\"%s\"", oldest) : string_format("%zu steps, from \"%s\" on", count, oldest);
    return true;
}

/* An undo by `holdfast undo` is anybody's to redo, until anybody changes the workspace. */
static bool choose_redone(struct restoration *restoration, const struct undo_log *log, struct error *err)
{
    bool changed_by_others = false;
    for (size_t i = log->count; i-- > 0;) {
        const struct undo_record *record = &log->records[i];
        bool ours = is_ours(restoration, record);
        if (record->landed && is_work(record) && ours)
            break;
        changed_by_others |= record->landed && is_work(record);
        if (record->standing && record->kind == UNDO_UNDO &&
            (ours || (!record->in_conversation && !changed_by_others))) {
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
    if (record->reverts.count && !undo_record_fileless(restoration->run, store, record, err))
        return false;
    return !restoration->direct || restoration->then ||
           error_set(err, ERROR_FAILED,
                     "%s cannot be undone: a direct command changed the files, and no copies were kept. Another undo "
                     "takes back the step before it",
                     record->label);
}

static bool prepare(struct restoration *restoration, const struct undo_store *store, struct error *err)
{
    struct run *run = restoration->run;
    AUTO_UNDO_LOG struct undo_log log = {0};
    /* A turn may have begun while another instance had the store. */
    if (!check_no_step_runs(run, err) || !undo_store_load(store, &log, err) ||
        !(restoration->record.kind == UNDO_UNDO ? choose_undone : choose_redone)(restoration, &log, err) ||
        !undo_plan_make(&restoration->plan, run, store, &log, &restoration->record, err))
        return false;
    if (restoration->direct)
        strings_add(&restoration->plan.remarks, "What a direct command changed cannot be undone, and stays.");
    return restoration->plan.changes.count > 0 || pass_over(restoration, store, err);
}

static void on_locked(void *context, struct undo_store *store, const struct error *failure)
{
    struct restoration *restoration = context;
    struct error err;
    if (!failure && !prepare(restoration, store, &err))
        failure = &err;
    undo_store_close(store);
    const struct landing_origin origin = {.origin = {.who = BY_PERSON, .step = restoration->record.step},
                                          .restoration = &restoration->record};
    if (failure || restoration->plan.changes.count == 0)
        conclude(restoration, &(struct changes){0}, failure);
    else
        landing_submit(restoration->run, &restoration->plan.changes, &origin, conclude, restoration);
}

static void restore(struct run *run, struct restoration request)
{
    struct error err;
    if (!undo_check_idle(run, &err)) {
        fail(run, &err);
        return;
    }
    struct restoration *restoration = memory_new(1, sizeof *restoration);
    *restoration = request;
    restoration->run = run;
    restoration->record.step = undo_start_step(run, "");
    restoration->record.in_conversation = !run_is_headless(run);
    run->undo.restoring = true;
    undo_lock(run, on_locked, restoration);
}

void undo_serve(struct run *run, const cJSON *op)
{
    const char *argument = json_string(op, "argument");
    struct view number = view_of(argument);
    bool any = !run_is_headless(run) && (view_is(number, "any") || view_starts(number, "any "));
    if (any)
        number = view_trim(view_from(number, VIEW("any").len));
    uint64_t steps = 1;
    if (!argument || (any && !number.len) || (view_to_number(number, &steps) && steps > 0)) {
        /* `holdfast undo` has no conversation. */
        restore(run, (struct restoration){
                         .record.kind = UNDO_UNDO, .steps = steps, .anybodys = any || run_is_headless(run)});
        return;
    }
    struct error err;
    error_format(&err, ERROR_USAGE, "undo takes one number of steps, from 1 up, not \"%s\"", argument);
    fail(run, &err);
}

void undo_serve_redo(struct run *run, const cJSON *op)
{
    (void)op;
    restore(run, (struct restoration){.record.kind = UNDO_REDO});
}

void undo_since(struct run *run, int64_t step, void (*then)(struct run *run, int64_t step))
{
    restore(run, (struct restoration){.record.kind = UNDO_UNDO, .first_step = step, .then = then});
}
