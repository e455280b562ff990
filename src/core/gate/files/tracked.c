#include "core/gate/files/tracked.h"

#include "core/gate/draft.h"
#include "core/gate/state.h"

static bool is_pin_intact(const struct run *run)
{
    return !run->tracked.pinned || run->tracked.stamp == run->parts->workspace->index_stamp(run->workspace);
}

void tracked_settle(struct run *run)
{
    struct gate_tracked *tracked = &run->tracked;
    if (tracked->settled || !run->layout->repository)
        return;
    tracked->settled = true;
    cJSON *query = message_new("pin_tracked");
    json_set_bool(query, "settle", true);
    worker_query(draft_worker(run_parts(run)->draft), query, VIEW(""), NULL, NULL);
    AUTO_BUF struct buf names = {0};
    tracked->failed = !run->parts->workspace->ask_git(run->workspace, &names, &(struct git_question){.job = "tracked"},
                                                      &tracked->failure) ||
                      !(is_pin_intact(run) ||
                        error_set(&tracked->failure, ERROR_STALE, "git's index changed after a command had started"));
    struct view rest = buf_view(&names);
    for (struct view name; !tracked->failed && view_split(&rest, '\0', &name);)
        (void)map_slot(&tracked->names, name);
}

void tracked_pin(struct run *run)
{
    if (run->tracked.pinned || !run->layout->repository)
        return;
    run->tracked.pinned = true;
    worker_query(draft_worker(run_parts(run)->draft), message_new("pin_tracked"), VIEW(""), NULL, NULL);
    run->tracked.stamp = run->parts->workspace->index_stamp(run->workspace);
}

static bool is_tracked(void *context, const char *name)
{
    struct run *run = context;
    bool first = !run->tracked.settled;
    tracked_settle(run);
    /* A stale index matters only for files that appeared since the pin, which are hidden in any case. */
    if (first && run->audit && run->tracked.failed && run->tracked.failure.kind != ERROR_STALE)
        events_notice(run_events(run), "warning", "Every file on the hide list stays hidden, tracked or not: %s",
                      run->tracked.failure.message);
    return map_has(&run->tracked.names, view_of(name));
}

void tracked_attach(struct run *run)
{
    struct path_rules found = *draft_rules(run_parts(run)->draft);
    run->rules = (struct path_rules){.policy = found.policy, .hide = found.hide, .within_skill = found.within_skill};
    for (const char *tag = PATH_LIST_TAGS; *tag; tag++)
        strings_extend(path_rules_list(&run->rules, *tag), path_rules_list(&found, *tag));
    run->rules.is_tracked = is_tracked;
    run->rules.context = run;
}

void tracked_free(struct gate_tracked *tracked)
{
    map_free(&tracked->names, NULL);
}
