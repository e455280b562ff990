#include "sandbox/tree/workspace/tracked.h"

#include "sandbox/tree/workspace/git_reader.h"
#include "sandbox/tree/workspace/roots.h"

static bool tracked_is_open(const struct workspace *workspace)
{
    return workspace->tracked.rules && workspace->layout.repository && !workspace->tracked.settled;
}

static void tracked_take_names(struct workspace *workspace, struct view names)
{
    struct tracked *tracked = &workspace->tracked;
    if (tracked->pinned && tracked->stamp != workspace_index_stamp(workspace)) {
        error_format(&tracked->failure, ERROR_STALE, "git's index changed after a command had started");
        return;
    }
    for (struct view name; view_split(&names, '\0', &name);) {
        AUTO_FREE char *text = view_copy(name);
        if (path_is_on_hide_list(tracked->rules, text))
            (void)map_slot(&tracked->names, name);
    }
}

static void tracked_ask_git(struct workspace *workspace)
{
    AUTO_BUF struct buf names = {0};
    workspace->tracked.settled = true;
    if (workspace_ask_git(workspace, &names, &(struct git_question){.job = "tracked"}, &workspace->tracked.failure))
        tracked_take_names(workspace, buf_view(&names));
}

bool workspace_list_tracked(struct workspace *workspace, struct buf *names, struct error *err)
{
    if (!workspace->layout.repository)
        return true;
    if (!workspace_ask_git(workspace, names, &(struct git_question){.job = "tracked"}, err))
        return false;
    if (tracked_is_open(workspace)) {
        workspace->tracked.settled = true;
        tracked_take_names(workspace, buf_view(names));
        workspace->tracked.changed(workspace->tracked.context, false);
    }
    return true;
}

void workspace_pin_tracked(struct workspace *workspace)
{
    struct tracked *tracked = &workspace->tracked;
    if (!tracked_is_open(workspace) || tracked->pinned)
        return;
    tracked->pinned = true;
    tracked->stamp = workspace_index_stamp(workspace);
    tracked->changed(tracked->context, false);
}

void workspace_settle_tracked(struct workspace *workspace)
{
    if (!tracked_is_open(workspace))
        return;
    tracked_ask_git(workspace);
    workspace->tracked.changed(workspace->tracked.context, false);
}

bool workspace_learn_tracked(struct workspace *workspace, const char *name)
{
    struct tracked *tracked = &workspace->tracked;
    if (!tracked_is_open(workspace) || !path_is_on_hide_list(tracked->rules, name))
        return false;
    tracked_ask_git(workspace);
    /* A stale index matters only for files that appeared since the pin, which are hidden in any case. */
    tracked->changed(tracked->context, tracked->failure.message[0] && tracked->failure.kind != ERROR_STALE);
    return true;
}

enum path_class workspace_classify(struct workspace *workspace, const struct path_rules *rules, const char *name,
                                   bool folder, struct ruling *why)
{
    enum path_class class = path_classify(rules, name, folder, why);
    if (!path_is_readable(class) && !folder && workspace_learn_tracked(workspace, name))
        return path_classify(rules, name, folder, why);
    return class;
}

bool workspace_may_read(struct workspace *workspace, const struct path_rules *rules, const char *name, bool folder)
{
    return path_may_read(rules, name, folder) ||
           (!folder && workspace_learn_tracked(workspace, name) && path_may_read(rules, name, folder));
}
