#include "sandbox/tree/draft/shelf.h"

#include "core/os/clock.h"
#include "core/os/file.h"
#include "sandbox/tree/changes/report.h"
#include "sandbox/tree/draft/catch_up.h"
#include "sandbox/tree/draft/shelf_upkeep.h"
#include "sandbox/tree/draft/telling.h"
#include "sandbox/tree/repository/repository.h"
#include "sandbox/tree/state.h"
#include "sandbox/tree/workspace/beneath.h"

#include <unistd.h>

#include <sys/stat.h>

static void shelf_insert(cJSON *list, cJSON *summary)
{
    int position = 0;
    for (const cJSON *other = list->child;
         other && json_integer(other, "updated_ms", 0) > json_integer(summary, "updated_ms", 0); other = other->next)
        position++;
    cJSON_InsertItemInArray(list, position, summary);
}

static void shelf_add(cJSON *list, struct tree *tree, struct task *task, bool current)
{
    struct error err;
    bool damaged = !drafting_refresh(tree, &err);
    if (!damaged && !(catch_up(tree, CATCH_UP_TO_READ, &err) && repository_catch_up(tree, &err)))
        report_notice(task, "warning", "%s", err.message);
    cJSON *summary = telling_summarise(tree);
    /* With no git work left, there may be no later step or landing to say where it went. */
    if (!damaged && !json_get(summary, "git"))
        repository_tell_notes(task, tree);
    json_set_bool(summary, "current", current);
    json_set_string(summary, "paused", tree->draft->paused);
    if (damaged) {
        AUTO_FREE char *log = manifest_path(&tree->draft->manifest, "manifest", "");
        struct stat status;
        json_set_integer(summary, "updated_ms", stat(log, &status) == 0 ? status_modified_ns(&status) / NS_PER_MS : 0);
        json_set_view(summary, "damaged", view_of(err.message));
    }
    if (damaged || json_get(summary, "files")->child || json_get(summary, "ignored")->child ||
        json_get(summary, "git") || json_get(summary, "draft_only"))
        shelf_insert(list, summary);
    else
        cJSON_Delete(summary);
}

bool shelf_report(struct tree *tree, struct task *task, struct error *err)
{
    AUTO_FREE char *shelf = drafting_shelf(tree);
    AUTO_STRINGS struct strings ids = {0};
    shelf_upkeep_follow(tree, task, NULL);
    if (!folder_list(&ids, shelf, err) && err->kind != ERROR_NOT_FOUND)
        return false;
    cJSON *report = message_new("draft_list");
    cJSON *list = json_set(report, "drafts", json_new_array());
    struct draft *own = tree->draft;
    for (size_t i = 0; i < ids.count; i++) {
        bool current = own && string_equal(own->id, ids.items[i]);
        struct draft *draft = current ? own : drafting_open(tree, ids.items[i]);
        drafting_enter(tree, draft);
        if (draft)
            shelf_add(list, tree, task, current);
        if (!current)
            drafting_close(draft);
    }
    drafting_enter(tree, own);
    task_report(task, report, VIEW(""));
    return true;
}

bool shelf_enter(struct tree *tree, const char *id, bool may_switch, struct error *err)
{
    if (tree->draft && (!id || string_equal(id, tree->draft->id)))
        return true;
    if (!id)
        return error_set(err, ERROR_USAGE, "there are no drafts in direct mode");
    if (!may_switch)
        return error_set(err, ERROR_USAGE,
                         "the draft %s belongs to another conversation; resume that, or use holdfast drafts", id);
    struct draft *draft = drafting_open(tree, id);
    if (!draft || access(draft->manifest.folder, F_OK) != 0) {
        drafting_close(draft);
        return error_set(err, ERROR_NOT_FOUND, "this workspace has no draft %s; holdfast drafts lists them", id);
    }
    drafting_close(tree->draft);
    drafting_enter(tree, draft);
    return true;
}

bool shelf_visit(struct tree *tree, const char *id, bool (*visit)(struct tree *tree, void *context, struct error *err),
                 void *context, struct error *err)
{
    struct draft *own = tree->draft;
    if (own && string_equal(own->id, id))
        return visit(tree, context, err);
    struct draft *other = drafting_open(tree, id);
    if (!other)
        return true;
    drafting_enter(tree, other);
    bool visited = visit(tree, context, err);
    drafting_close(other);
    drafting_enter(tree, own);
    return visited;
}
