#include "core/gate/files/tracked.h"

#include "core/gate/events.h"

static bool is_pin_intact(const struct gate *gate)
{
    return !gate->tracked.pinned || gate->tracked.stamp == gate->parts->workspace->index_stamp(gate->workspace);
}

void tracked_settle(struct gate *gate)
{
    struct tracked *tracked = &gate->tracked;
    if (tracked->settled || !gate->layout->repository)
        return;
    tracked->settled = true;
    AUTO_BUF struct buf names = {0};
    tracked->failed = !gate->parts->workspace->ask_git(gate->workspace, &names,
                                                       &(struct git_question){.job = "tracked"}, &tracked->failure) ||
                      !(is_pin_intact(gate) ||
                        error_set(&tracked->failure, ERROR_STALE, "git's index changed after a command had started"));
    struct view rest = buf_view(&names);
    for (struct view name; !tracked->failed && view_split(&rest, '\0', &name);)
        (void)map_slot(&tracked->names, name);
}

void tracked_pin(struct gate *gate)
{
    if (gate->tracked.pinned || !gate->layout->repository)
        return;
    gate->tracked.pinned = true;
    gate->tracked.stamp = gate->parts->workspace->index_stamp(gate->workspace);
}

static bool is_tracked(void *context, const char *name)
{
    struct gate *gate = context;
    bool first = !gate->tracked.settled;
    tracked_settle(gate);
    /* A stale index matters only for files that appeared since the pin, which are hidden in any case. */
    if (first && gate->audit && gate->tracked.failed && gate->tracked.failure.kind != ERROR_STALE)
        events_notice(gate, "warning", "Every file on the hide list stays hidden, tracked or not: %s",
                      gate->tracked.failure.message);
    return map_has(&gate->tracked.names, view_of(name));
}

void tracked_attach(struct gate *gate)
{
    gate->rules.hide = json_get(gate->config.json, "hide") ? &gate->config.hide : NULL;
    gate->rules.is_tracked = is_tracked;
    gate->rules.context = gate;
}

void tracked_free(struct tracked *tracked)
{
    map_free(&tracked->names, NULL);
}

bool tracked_list_denied(struct strings *names, struct gate *gate, struct error *err)
{
    tracked_settle(gate);
    if (gate->tracked.failed)
        return error_set(err, gate->tracked.failure.kind, "%s", gate->tracked.failure.message);
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(&gate->tracked.names, &position));)
        if (path_classify(&gate->rules, entry->key, false, NULL) == PATH_DENIED)
            strings_add(names, entry->key);
    strings_sort(names);
    return true;
}
