#include "sandbox/tree/changes/report.h"

#include "core/proto/fields.h"
#include "sandbox/tree/state.h"
#include "sandbox/tree/workspace/change.h"
#include "sandbox/tree/workspace/read.h"

#include <stdarg.h>
#include <stdio.h>

enum { BATCH_CHANGES = 100 };
/* Of one action's files, the clients get at most this much. They list the rest without a diff. */
#define MAX_DIFFS MIB(32)
#define MAX_DIFF_FILE MIB(4)

struct diffs {
    struct tree *tree;
    struct task *task;
    size_t room;
    struct map sent;
};

void report_notice(struct task *task, const char *level, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    cJSON *report = message_new("notice");
    json_set_string(report, "level", level);
    json_set_view(report, "message", view_of(text));
    task_report(task, report, VIEW(""));
}

cJSON *report_new_refusal(const char *type, const char *kind, const char *rule, const char *path)
{
    cJSON *report = message_new(type);
    json_set_string(report, "kind", kind);
    json_set_string(report, "rule", rule);
    json_set_string(report, "layer", "built-in");
    json_set_view(report, "path", view_of(path));
    return report;
}

void report_words(struct task *task, const char *start, const char *text, const char *end)
{
    AUTO_FREE char *words = string_format("%s%s%s", start, text, end);
    task_report(task, message_new("words"), view_of(words));
}

static void report_flag(cJSON *item, const char *name, bool set)
{
    if (set)
        json_set_bool(item, name, true);
}

/* Only links, and some files in a git directory, are judged by what they hold. */
static struct view report_judged_content(const struct change *change)
{
    struct view name = view_of(change->place.name);
    bool judged = change->after.kind == NODE_LINK || view_ends(name, "todo") || view_ends(name, "/packed-refs");
    return judged ? buf_view(&change->content) : VIEW("");
}

static void report_add_change(cJSON *item, struct buf *fields, const struct change *change, const struct remark *remark)
{
    change_describe(item, change);
    json_set_integer(item, "root", change->place.root == ROOT_OUTSIDE ? -1 : (int64_t)change->place.root);
    report_flag(item, "is_folder", change->place.folder);
    report_flag(item, "irreversible", change->irreversible);
    report_flag(item, "foreign", change->use.foreign);
    report_flag(item, "unseen", change->unseen);
    report_flag(item, "drafted", change->drafted);
    report_flag(item, "unlisted", remark->showing != SHOWN_LISTED);
    field_add(fields, view_of(change->place.name));

    field_add(fields, report_judged_content(change));
}

void report_changes(struct task *task, const struct changes *changes, const struct survey *survey)
{
    for (size_t next = 0; next < changes->count;) {
        AUTO_BUF struct buf fields = {0};
        cJSON *batch = message_new("changes");
        cJSON *items = json_set(batch, "items", json_new_array());
        for (size_t end = size_min(next + BATCH_CHANGES, changes->count); next < end && fields.len < MIB(1); next++) {
            cJSON *item = json_set(items, NULL, json_new_object());
            report_add_change(item, &fields, &changes->items[next], &survey->remarks[next]);
            survey_annotate(item, survey, next);
        }
        task_report(task, batch, buf_view(&fields));
    }
}

static bool report_has_room(struct diffs *diffs, const struct node *node)
{
    if (!node->digest.hex[0] || node->size > size_min(MAX_DIFF_FILE, diffs->room) ||
        map_has(&diffs->sent, view_of(node->digest.hex)))
        return false;
    diffs->room -= node->size;
    return true;
}

static void report_content(struct diffs *diffs, const struct node *node, struct view bytes)
{
    (void)map_slot(&diffs->sent, view_of(node->digest.hex));
    cJSON *report = message_new("content");
    json_set_string(report, "sha256", node->digest.hex);
    task_report(diffs->task, report, bytes);
}

static void report_file(struct diffs *diffs, struct workspace *workspace, const struct place *place,
                        const struct node *node)
{
    struct tree *tree = diffs->tree;
    struct reading reading = {0};
    struct error err;
    if (report_has_room(diffs, node) && workspace_read(workspace, &reading, place, 1, &tree->rules, &err) &&
        digest_equal(&reading.node.digest, &node->digest))
        report_content(diffs, node, buf_view(&reading.bytes));
    buf_free(&reading.bytes);
}

static enum path_class report_classify(struct tree *tree, const struct place *place)
{
    if (place->root == ROOT_OUTSIDE)
        return PATH_DENIED;
    return workspace_classify(tree->workspace, &tree->rules, place->name, place->folder, NULL);
}

static void report_diff(struct diffs *diffs, const struct change *change)
{
    AUTO_BUF struct buf content = {0};
    struct error err;
    if (report_classify(diffs->tree, &change->place) == PATH_DENIED)
        return;
    report_file(diffs, change->drafted ? &diffs->tree->view : diffs->tree->workspace, &change->place, &change->before);
    if (report_has_room(diffs, &change->after) && change_load(&content, change, MAX_DIFF_FILE, &err))
        report_content(diffs, &change->after, buf_view(&content));
}

/* Guarded files first, so that no amount of other content can crowd out their diffs. */
void report_diffs(struct tree *tree, struct task *task, const struct survey *survey)
{
    struct diffs diffs = {.tree = tree, .task = task, .room = MAX_DIFFS};
    for (int guarded = 1; guarded >= 0; guarded--)
        for (size_t i = 0; i < survey->changes->count; i++)
            if (survey->remarks[i].showing == SHOWN_LISTED && (survey->remarks[i].guard != NULL) == guarded)
                report_diff(&diffs, &survey->changes->items[i]);
    map_free(&diffs.sent, NULL);
}

void report_direct(struct tree *tree, struct task *task, const struct changes *changes)
{
    struct diffs diffs = {.tree = tree, .task = task, .room = MAX_DIFFS};
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = &changes->items[i];
        if (path_is_readable(report_classify(tree, &change->place)))
            report_file(&diffs, tree->workspace, &change->place, &change->after);
        cJSON *report = message_new("direct");
        change_describe(report, change);
        json_set_bool(report, "direct", true);
        task_report(task, report, VIEW(""));
    }
    map_free(&diffs.sent, NULL);
}
