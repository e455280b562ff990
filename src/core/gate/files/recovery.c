#include "core/gate/files/recovery.h"

#include "core/gate/state.h"

enum { MAX_RECORDED = 100, MAX_SHOWN = 5 };

static void tell(struct run *run, const struct recovery *recovery)
{
    const struct strings *conflicts = &recovery->conflicts;
    AUTO_BUF struct buf text = {0};
    buf_format(&text, "An earlier run stopped while it was changing %zu path%s here. The change has been %s.",
               recovery->count, recovery->count == 1 ? "" : "s", recovery->completed ? "completed" : "rolled back");
    for (size_t i = 0; i < size_min(conflicts->count, MAX_SHOWN); i++)
        buf_format(&text, "%s%.200s", i ? ", " : " Changed since, and left alone: ", conflicts->items[i]);
    if (conflicts->count > MAX_SHOWN)
        buf_format(&text, " and %zu more", conflicts->count - MAX_SHOWN);
    if (conflicts->count)
        buf_append_string(&text, ". Any older content is saved as NAME.before-ID, in that folder or one above.");
    events_notice(run_events(run), "warning", "%s", buf_string(&text));
}

static bool announce(void *context, const struct recovery *recovery)
{
    struct run *run = context;
    cJSON *event = event_new(EVENT_RECOVERY);
    json_set_string(event, "outcome", recovery->completed ? "completed" : "rolled_back");
    json_set_integer(event, "changes", (int64_t)recovery->count);
    json_set_integer(event, "conflict_count", (int64_t)recovery->conflicts.count);
    cJSON *conflicts = json_set(event, "conflicts", json_new_array());
    for (size_t i = 0; i < size_min(recovery->conflicts.count, MAX_RECORDED); i++)
        json_set_view(json_set(conflicts, NULL, json_new_object()), "path", view_of(recovery->conflicts.items[i]));
    struct error err;
    bool recorded = events_record(run_events(run), event, &err) && events_sync(run_events(run), &err);
    tell(run, recovery);
    return recorded;
}

void recovery_announce(struct run *run)
{
    struct error err;
    if (run->parts->workspace->recover(run->workspace, run_folders(run)->landings, announce, run, &err))
        return;
    cJSON *event = event_new(EVENT_RECOVERY);
    json_set_string(event, "outcome", "failed");
    events_emit(run_events(run), event, VIEW(""));
    events_notice(run_events(run), "warning",
                  "An earlier run stopped while it was changing this workspace, and part of the change may remain: %s. "
                  "The next start tries again.",
                  err.message);
}
