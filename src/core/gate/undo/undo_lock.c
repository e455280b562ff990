#include "core/gate/undo/undo_lock.h"

#include "core/gate/files/recovery.h"
#include "core/gate/state.h"

#include <stdlib.h>

/* Most landings take a few milliseconds, and a wait for one is not worth a notice. */
enum { RETRY_MS = 10, QUIET_MS = 500 };

/* An action with no effects, so that whatever stops actions also ends the wait. */
struct lock_wait {
    struct action action;
    undo_locked *locked;
    void *context;
    struct watch *retry;
    int64_t began_ms;
    bool told;
    struct undo_store store;
};

/* A landing is whole or absent, so one place that shows it is proof. If later edits hide both sides, it is kept. */
static bool shows_on_disk(struct run *run, const struct undo_record *record)
{
    bool untouched = false;
    for (size_t i = 0; i < record->count; i++) {
        const struct undo_entry *entry = &record->entries[i];
        AUTO_PLACE struct place place = undo_place(run, entry->name);
        struct node now;
        struct error err;
        if (!undo_examine(run, &now, &place, &err))
            continue;
        if (node_same_content(&now, &entry->before) && now.mode == entry->before.mode)
            untouched = true;
        else if (node_same_content(&now, &entry->after))
            return true;
    }
    return !untouched;
}

/* The run that made these changes died before it could record them. */
static void record_recovered(struct run *run, const struct undo_record *record)
{
    for (const struct undo_entry *entry = record->entries; entry != record->entries + record->count; entry++) {
        cJSON *event = event_new(EVENT_FILE_CHANGE);
        change_describe(event,
                        &(struct change){.place.name = entry->name, .before = entry->before, .after = entry->after});
        json_set_string(event, "recovered", record->run);
        events_audit(run_events(run), event);
    }
}

static bool settle(struct run *run, const struct undo_store *store, const struct undo_record *record, struct error *err)
{
    bool landed = shows_on_disk(run, record);
    if (landed)
        record_recovered(run, record);
    return undo_store_settle(store, record->id, landed, err);
}

static bool lock_try(struct run *run, struct undo_store *store, struct error *err)
{
    AUTO_UNDO_LOG struct undo_log log = {0};
    if (!run->parts->workspace->check(run->workspace, err) ||
        !undo_store_open(store, run_folders(run)->undo, run->layout->roots[0].path, err))
        return false;
    if (undo_store_is_settled(store))
        return true;
    recovery_announce(run);
    if (!undo_store_load(store, &log, err))
        return false;
    for (size_t i = 0; i < log.count; i++)
        if (!log.records[i].settled && !settle(run, store, &log.records[i], err))
            return false;
    return true;
}

void undo_catch_up(struct run *run)
{
    AUTO_UNDO_STORE struct undo_store store = {0};
    struct error err;
    if (!undo_store_is_settled_for(run_folders(run)->undo, run->layout->roots[0].path) &&
        !lock_try(run, &store, &err) && err.kind != ERROR_TIMEOUT)
        events_notice(run_events(run), "warning", "An earlier run's last change could not be recorded: %s",
                      err.message);
}

/* The screen offers to interrupt only while it knows that something is under way. */
static void lock_tell_screen(struct run *run, bool over)
{
    AUTO_JSON cJSON *message = message_new("waiting");
    json_set_bool(message, "over", over);
    if (!run_is_headless(run))
        peer_send(run_client(run), message, VIEW(""));
}

static void lock_retry(void *context, int detail)
{
    (void)detail;
    struct lock_wait *wait = context;
    struct run *run = wait->action.run;
    struct error err;
    wait->retry = NULL;
    bool opened = lock_try(run, &wait->store, &err);
    if (opened || err.kind != ERROR_TIMEOUT) {
        action_finish(&wait->action, opened ? NULL : &err);
        return;
    }
    undo_store_close(&wait->store);
    if (!wait->told && clock_steady_ms() - wait->began_ms >= QUIET_MS) {
        wait->told = true;
        lock_tell_screen(run, false);
        events_notice(run_events(run), "warning",
                      "Waiting, because %s. If it is stopped, continue or end it. %s gives up the wait.", err.message,
                      run_is_headless(run) ? "Ctrl-C" : "Esc");
    }
    wait->retry = loop_timer(run_loop(run), RETRY_MS, lock_retry, wait);
}

static void lock_stop(struct action *action)
{
    struct error err;
    error_format(&err, ERROR_INTERRUPTED, "interrupted while it waited for another Holdfast");
    action_finish(action, &err);
}

static void lock_begin_wait(struct action *action)
{
    struct lock_wait *wait = action->owner;
    if (run_stop_reason(action->run))
        lock_stop(action);
    else
        wait->retry = loop_timer(run_loop(action->run), RETRY_MS, lock_retry, wait);
}

static void lock_finished(struct action *action, const struct error *failure)
{
    struct lock_wait *wait = action->owner;
    watch_cancel(&wait->retry);
    if (wait->told)
        lock_tell_screen(action->run, true);
    wait->locked(wait->context, &wait->store, failure);
    undo_store_close(&wait->store);
    free(wait);
}

void undo_lock(struct run *run, undo_locked *locked, void *context)
{
    static const struct action_ops ops = {.prepare = lock_begin_wait, .stop = lock_stop, .finished = lock_finished};
    AUTO_UNDO_STORE struct undo_store store = {0};
    struct error err;
    bool opened = lock_try(run, &store, &err);
    if (opened || err.kind != ERROR_TIMEOUT) {
        locked(context, &store, opened ? NULL : &err);
        return;
    }
    struct lock_wait *wait = memory_new(1, sizeof *wait);
    *wait = (struct lock_wait){
        .action = {.ops = &ops, .owner = wait}, .locked = locked, .context = context, .began_ms = clock_steady_ms()};
    action_submit(run_actions(run), &wait->action);
}
