#include "sandbox/tree/changes/recovery.h"

#include "sandbox/tree/changes/report.h"
#include "sandbox/tree/repository/repository.h"
#include "sandbox/tree/workspace/recover.h"

enum { MAX_RECORDED = 100, MAX_SHOWN = 5 };

struct announcement {
    struct task *task;
    struct map *told;
    const char *who;
};

static struct view recovery_key(const struct recovery *recovery)
{
    return (struct view){(const char *)&recovery->token, sizeof recovery->token};
}

static void recovery_tell_person(const struct announcement *announcement, const struct recovery *recovery)
{
    const struct strings *conflicts = &recovery->conflicts;
    AUTO_BUF struct buf text = {0};
    buf_format(&text, "%s stopped while it was changing %zu path%s here. The change has been %s.", announcement->who,
               recovery->count, recovery->count == 1 ? "" : "s", recovery->completed ? "completed" : "rolled back");
    for (size_t i = 0; i < size_min(conflicts->count, MAX_SHOWN); i++)
        buf_format(&text, "%s%.200s", i ? ", " : " Changed since, and left alone: ", conflicts->items[i]);
    if (conflicts->count > MAX_SHOWN)
        buf_format(&text, " and %zu more", conflicts->count - MAX_SHOWN);
    if (conflicts->count)
        buf_append_string(&text, ". Any older content is saved as NAME.before-ID, in that folder or one above.");
    report_notice(announcement->task, "warning", "%s", buf_string(&text));
}

static bool recovery_report_one(void *context, const struct recovery *recovery)
{
    const struct announcement *announcement = context;
    cJSON *report = message_new("recovery");
    json_set_string(report, "outcome", recovery->completed ? "completed" : "rolled_back");
    json_set_integer(report, "changes", (int64_t)recovery->count);
    json_set_integer(report, "conflict_count", (int64_t)recovery->conflicts.count);
    cJSON *conflicts = json_set(report, "conflicts", json_new_array());
    for (size_t i = 0; i < size_min(recovery->conflicts.count, MAX_RECORDED); i++)
        json_set_view(json_set(conflicts, NULL, json_new_object()), "path", view_of(recovery->conflicts.items[i]));
    task_report(announcement->task, report, VIEW(""));
    recovery_tell_person(announcement, recovery);
    (void)map_slot(announcement->told, recovery_key(recovery));
    return false;
}

void recovery_announce(struct tree *tree, struct task *task, struct map *told, bool own)
{
    struct announcement announcement = {task, told, own ? "The workspace process" : "An earlier run"};
    struct error err;
    bool recovered =
        workspace_recover(tree->workspace, tree->folders.landings, recovery_report_one, &announcement, &err);
    repository_recover(tree);
    if (recovered)
        return;
    cJSON *report = message_new("recovery");
    json_set_string(report, "outcome", "failed");
    task_report(task, report, VIEW(""));
    report_notice(task, "warning",
                  "%s stopped while it was changing this workspace, and part of the change may remain: %s. "
                  "The next start tries again.",
                  announcement.who, err.message);
}

static bool recovery_was_told(void *told, const struct recovery *recovery)
{
    return map_has(told, recovery_key(recovery));
}

void recovery_forget(struct tree *tree, struct map *told)
{
    struct error err;
    if (told->count)
        (void)!workspace_recover(tree->workspace, tree->folders.landings, recovery_was_told, told, &err);
}
