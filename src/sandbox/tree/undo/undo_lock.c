#include "sandbox/tree/undo/undo_lock.h"

#include "sandbox/tree/changes/recovery.h"
#include "sandbox/tree/changes/report.h"
#include "sandbox/tree/workspace/change.h"
#include "sandbox/tree/workspace/moved.h"

/* Most landings take a few milliseconds, and a wait for one is not worth a notice. */
enum { RETRY_MS = 10, QUIET_MS = 500 };

/* A landing is whole or absent, so one place that shows it is proof. If later edits hide both sides, it is kept. */
static bool lock_shows_on_disk(struct tree *tree, const struct undo_record *record)
{
    bool untouched = false;
    for (size_t i = 0; i < record->count; i++) {
        const struct undo_entry *entry = &record->entries[i];
        AUTO_PLACE struct place place = undo_place(tree, entry->name);
        struct node now;
        struct error err;
        if (!undo_examine(tree, &now, &place, &err))
            continue;
        if (node_same(&now, &entry->before))
            untouched = true;
        else if (node_same_content(&now, &entry->after))
            return true;
    }
    return !untouched;
}

/* The run that made these changes died before it could record them. */
static void lock_report_recovered(const struct undo_lock *lock, const struct undo_record *record)
{
    for (const struct undo_entry *entry = record->entries; entry != record->entries + record->count; entry++) {
        cJSON *report = message_new("recovered");
        change_describe(report,
                        &(struct change){.place.name = entry->name, .before = entry->before, .after = entry->after});
        json_set_string(report, "recovered", record->run);
        task_report(lock->task, report, VIEW(""));
    }
}

static void lock_conclude(struct undo_lock *lock)
{
    const struct error failure = lock->failure;
    undo_log_free(&lock->log);
    lock->locked(lock->context, failure.message[0] ? &failure : NULL);
}

static void lock_report_unsettled(struct undo_lock *lock)
{
    recovery_announce(lock->tree, lock->task, &lock->journals, lock->own != NULL);
    if (lock->held && !undo_store_load(&lock->store, &lock->log, &lock->failure))
        undo_log_free(&lock->log);
    for (size_t at = 0; at < lock->log.count; at++) {
        struct undo_record *record = &lock->log.records[at];
        if (!record->settled)
            record->landed = lock_shows_on_disk(lock->tree, record);
        if (string_equal(record->id, lock->own))
            lock->own_landed = record->landed;
        else if (!record->settled && record->landed)
            lock_report_recovered(lock, record);
    }
    lock->recording = true;
    task_report(lock->task, message_new("sync"), VIEW(""));
}

/* Without the gate's record the journals stay, so that the next run reports them again. */
static void lock_settle(struct undo_lock *lock, bool recorded)
{
    lock->recording = false;
    if (recorded)
        recovery_forget(lock->tree, &lock->journals);
    for (size_t at = 0; at < lock->log.count; at++) {
        const struct undo_record *record = &lock->log.records[at];
        if (!record->settled && !undo_store_settle(&lock->store, record->id, record->landed, &lock->failure))
            break;
    }
    lock_conclude(lock);
}

/* The screen offers to interrupt only while it knows that something is under way. */
static void lock_report_wait(const struct undo_lock *lock, bool over)
{
    cJSON *report = message_new("waiting");
    json_set_bool(report, "over", over);
    task_report(lock->task, report, VIEW(""));
}

static void lock_try(void *context, int detail);

static void lock_wait(struct undo_lock *lock, const struct error *obstacle)
{
    lock->waited = true;
    if (!lock->shown && !lock->tree->undo_locks && clock_steady_ms() - lock->began_ms >= QUIET_MS) {
        lock->shown = true;
        lock_report_wait(lock, false);
        report_notice(lock->task, "warning",
                      "Waiting, because %s. If it is stopped, continue or end it. %s gives up the wait.",
                      obstacle->message, lock->headless ? "Ctrl-C" : "Esc");
    }
    lock->retry = loop_timer(lock->tree->loop, RETRY_MS, lock_try, lock);
}

/* A landing of this process's own is always waited for, since it is sure to end. */
static void lock_try(void *context, int detail)
{
    (void)detail;
    struct undo_lock *lock = context;
    struct tree *tree = lock->tree;
    struct error err;
    lock->retry = NULL;
    lock->held = workspace_check_unmoved(tree->workspace, &err) &&
                 undo_store_open(&lock->store, tree->folders.undo, tree->layout->roots[0].path, &err);
    tree->undo_locks += lock->held;
    if (!lock->held) {
        undo_store_close(&lock->store);
        if (err.kind == ERROR_TIMEOUT && (!lock->impatient || tree->undo_locks)) {
            lock_wait(lock, &err);
            return;
        }
        lock->failure = err;
        if (err.kind == ERROR_TIMEOUT)
            error_format(&lock->failure, ERROR_INTERRUPTED, "interrupted while it waited for another Holdfast");
    }
    if (lock->shown)
        lock_report_wait(lock, true);
    if (lock->recovers || (lock->held && !undo_store_is_settled(&lock->store)))
        lock_report_unsettled(lock);
    else
        lock_conclude(lock);
}

void undo_lock_take(struct undo_lock *lock, const cJSON *order)
{
    lock->impatient = lock->impatient || json_true(order, "impatient");
    lock->headless = json_true(order, "headless");
    lock->began_ms = clock_steady_ms();
    lock_try(lock, 0);
}

void undo_lock_hear(struct undo_lock *lock, const struct message *message)
{
    if (message_is(message, "synced") && lock->recording) {
        lock_settle(lock, json_true(message->json, "ok"));
    } else if (message_is(message, "stop")) {
        lock->impatient = true;
    }
}

void undo_lock_release(struct undo_lock *lock)
{
    if (lock->held)
        lock->tree->undo_locks--;
    watch_cancel(&lock->retry);
    undo_store_close(&lock->store);
    undo_log_free(&lock->log);
    map_free(&lock->journals, NULL);
    *lock = (struct undo_lock){0};
}

cJSON *undo_lock_ask_again(void)
{
    cJSON *fields = json_new_object();
    json_set_bool(fields, "again", true);
    return fields;
}
