#include "sandbox/tree/reads/places.h"

#include "core/proto/tree.h"
#include "sandbox/tree/reads/explain.h"
#include "sandbox/tree/workspace/git_reader.h"
#include "sandbox/tree/workspace/node.h"
#include "sandbox/tree/workspace/resolve.h"

void places_reply(struct tree *tree, struct task *task, const struct place *place, cJSON *fields)
{
    (void)workspace_classify(tree->workspace, &tree->rules, place->name, place->folder, NULL);
    cJSON *reply = fields ? fields : json_new_object();
    AUTO_BUF struct buf body = {0};
    place_encode(reply, &body, place);
    task_reply(task, NULL, reply, buf_view(&body));
}

void places_reply_resolved(struct tree *tree, struct task *task, const char *path, bool follow)
{
    AUTO_PLACE struct place place = {0};
    struct error err;
    if (workspace_resolve(&tree->view, &place, path, follow, &err))
        places_reply(tree, task, &place, NULL);
    else
        task_reply(task, &err, NULL, VIEW(""));
}

bool places_take(struct tree *tree, struct task *task, const struct message *order, struct place *place,
                 struct view *rest)
{
    *rest = buf_view(&order->body);
    if (place_decode(place, order->json, rest, tree->layout))
        return true;
    task_reply(task, &(struct error){ERROR_INVALID, "the order names no place"}, NULL, VIEW(""));
    return false;
}

cJSON *places_note_seen(cJSON *reply, const struct place *place)
{
    AUTO_FREE char *name = string_format("%s%s", place->name, place->folder ? "/" : "");
    cJSON *fields = json_set(reply, "fields", json_new_object());
    if (place->root == 0)
        json_set_view(json_set(fields, "paths", json_new_array()), NULL, view_of(name));
    return fields;
}

bool places_find(struct tree *tree, struct place *place, const char *path, enum node_kind kind)
{
    struct node node = {0};
    struct error err;
    return workspace_resolve(&tree->view, place, path, true, &err) &&
           workspace_may_read(tree->workspace, &tree->rules, place->name, place->folder) &&
           workspace_examine(&tree->view, &node, place, &err) && node.kind == kind;
}

static void places_resolve(void *context, struct task *task, struct message *order)
{
    places_reply_resolved(context, task, buf_string(&order->body), true);
}

/* Lists the tracked files that are denied, whose content a command can still get from git's objects. */
static void places_list_tracked_denied(void *context, struct task *task, struct message *order)
{
    (void)order;
    struct tree *tree = context;
    AUTO_BUF struct buf tracked = {0};
    AUTO_STRINGS struct strings names = {0};
    struct error err;
    bool known = workspace_list_tracked(tree->workspace, &tracked, &err);
    struct view rest = buf_view(&tracked);
    for (struct view entry; view_split(&rest, '\0', &entry);) {
        AUTO_FREE char *name = view_copy(entry);
        if (path_classify(&tree->rules, name, false, NULL) == PATH_DENIED &&
            !(names.count && string_equal(names.items[names.count - 1], name)))
            strings_add(&names, name);
    }
    strings_sort(&names);
    cJSON *reply = json_new_object();
    cJSON *list = json_set(reply, "names", json_new_array());
    for (size_t i = 0; i < names.count; i++)
        json_set_view(list, NULL, view_of(names.items[i]));
    task_reply(task, known ? NULL : &err, reply, VIEW(""));
}

const struct service_entry places_orders[] = {
    {"resolve", places_resolve, false},
    {"explain", explain_serve, false},
    {"tracked_denied", places_list_tracked_denied, false},
    {0},
};
