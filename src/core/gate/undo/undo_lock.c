#include "core/gate/undo/undo_lock.h"

#include "core/gate/action.h"
#include "core/gate/events.h"
#include "core/gate/files/recovery.h"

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
static bool shows_on_disk(struct gate *gate, const struct undo_record *record)
{
    bool untouched = false;
    for (size_t i = 0; i < record->count; i++) {
        const struct undo_entry *entry = &record->entries[i];
        AUTO_PLACE struct place place = undo_place(gate, entry->name);
        struct node now;
        struct error err;
        if (!undo_examine(gate, &now, &place, &err))
            continue;
        if (node_same_content(&now, &entry->before) && now.mode == entry->before.mode)
            untouched = true;
        else if (node_same_content(&now, &entry->after))
            return true;
    }
    return !untouched;
}

/* The run that made these changes died before it could record them. */
static void record_recovered(struct gate *gate, const struct undo_record *record)
{
    for (const struct undo_entry *entry = record->entries; entry != record->entries + record->count; entry++) {
        cJSON *event = event_new(EVENT_FILE_CHANGE);
        change_describe(event,
                        &(struct change){.place.name = entry->name, .before = entry->before, .after = entry->after});
        json_set_string(event, "recovered", record->run);
        events_audit(gate, event);
    }
}

static bool settle(struct gate *gate, const struct undo_store *store, const struct undo_record *record,
                   struct error *err)
{
    bool landed = shows_on_disk(gate, record);
    if (landed)
        record_recovered(gate, record);
    return undo_store_settle(store, record->id, landed, err);
}

static bool lock_try(struct gate *gate, struct undo_store *store, struct error *err)
{
    AUTO_UNDO_LOG struct undo_log log = {0};
    if (!gate->parts->workspace->check(gate->workspace, err) ||
        !undo_store_open(store, gate->folders.undo, gate->layout->roots[0].path, err))
        return false;
    if (undo_store_is_settled(store))
        return true;
    recovery_announce(gate);
    if (!undo_store_load(store, &log, err))
        return false;
    for (size_t i = 0; i < log.count; i++)
        if (!log.records[i].settled && !settle(gate, store, &log.records[i], err))
            return false;
    return true;
}

void undo_catch_up(struct gate *gate)
{
    AUTO_UNDO_STORE struct undo_store store = {0};
    struct error err;
    if (!undo_store_is_settled_for(gate->folders.undo, gate->layout->roots[0].path) && !lock_try(gate, &store, &err) &&
        err.kind != ERROR_TIMEOUT)
        events_notice(gate, "warning", "An earlier run's last change could not be recorded: %s", err.message);
}

/* The screen offers to interrupt only while it knows that something is under way. */
static void lock_tell_screen(struct gate *gate, bool over)
{
    AUTO_JSON cJSON *message = message_new("waiting");
    json_set_bool(message, "over", over);
    if (!gate_is_headless(gate))
        peer_send(&gate->ui, message, VIEW(""));
}

static void lock_retry(void *context, int detail)
{
    (void)detail;
    struct lock_wait *wait = context;
    struct gate *gate = wait->action.gate;
    struct error err;
    wait->retry = NULL;
    bool opened = lock_try(gate, &wait->store, &err);
    if (opened || err.kind != ERROR_TIMEOUT) {
        action_finish(&wait->action, opened ? NULL : &err);
        return;
    }
    undo_store_close(&wait->store);
    if (!wait->told && clock_steady_ms() - wait->began_ms >= QUIET_MS) {
        wait->told = true;
        lock_tell_screen(gate, false);
        events_notice(gate, "warning",
                      "Waiting, because %s. If it is stopped, continue or end it. %s gives up the wait.", err.message,
                      gate_is_headless(gate) ? "Ctrl-C" : "Esc");
    }
    wait->retry = loop_timer(gate->loop, RETRY_MS, lock_retry, wait);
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
    if (action->gate->stop_reason)
        lock_stop(action);
    else
        wait->retry = loop_timer(action->gate->loop, RETRY_MS, lock_retry, wait);
}

static void lock_finished(struct action *action, const struct error *failure)
{
    struct lock_wait *wait = action->owner;
    watch_cancel(&wait->retry);
    if (wait->told)
        lock_tell_screen(action->gate, true);
    wait->locked(wait->context, &wait->store, failure);
    undo_store_close(&wait->store);
    free(wait);
}

void undo_lock(struct gate *gate, undo_locked *locked, void *context)
{
    static const struct action_ops ops = {.prepare = lock_begin_wait, .stop = lock_stop, .finished = lock_finished};
    AUTO_UNDO_STORE struct undo_store store = {0};
    struct error err;
    bool opened = lock_try(gate, &store, &err);
    if (opened || err.kind != ERROR_TIMEOUT) {
        locked(context, &store, opened ? NULL : &err);
        return;
    }
    struct lock_wait *wait = memory_new(1, sizeof *wait);
    *wait = (struct lock_wait){
        .action = {.ops = &ops, .owner = wait}, .locked = locked, .context = context, .began_ms = clock_steady_ms()};
    action_submit(gate, &wait->action);
}
