#include "sandbox/tree/reads/file_tools.h"

#include "core/base/encoding.h"
#include "core/proto/fields.h"
#include "sandbox/plan/git_settings.h"
#include "sandbox/tree/reads/places.h"
#include "sandbox/tree/workspace/read.h"
#include "sandbox/tree/workspace/resolve.h"
#include "sandbox/tree/workspace/walk.h"

#include <stdlib.h>

/* A listing or a search that is under way. */
struct walk_task {
    struct tree *tree;
    struct task *task;
    cJSON *reply;
    struct walk *walk;
};

static void file_tools_read(void *context, struct task *task, struct message *order)
{
    struct tree *tree = context;
    AUTO_PLACE struct place place = {0};
    struct view rest;
    if (!places_take(tree, task, order, &place, &rest))
        return;
    struct reading reading = {0};
    struct error err;
    int64_t line = json_integer(json_get(order->json, "arguments"), "from_line", 1);
    bool done = workspace_read(&tree->view, &reading, &place, line > 1 ? (uint64_t)line : 1, &tree->rules, &err);
    AUTO_BUF struct buf bytes = reading.bytes;
    cJSON *reply = json_new_object();
    cJSON *fields = places_note_seen(reply, &place);
    json_set_view(fields, "path", view_of(place.name));
    json_set_integer(fields, "size", (int64_t)reading.node.size);
    json_set_integer(fields, "first_line", (int64_t)reading.first_line);
    if (reading.node.digest.hex[0])
        json_set_string(fields, "sha256", reading.node.digest.hex);
    else
        json_set_integer(fields, "gap_at", (int64_t)reading.gap_at);
    /* The gate looks for secrets in UTF-8 only. */
    AUTO_BUF struct buf text = {0};
    if (encoding_is_utf16(buf_view(&bytes)) && encoding_to_utf8(&text, buf_view(&bytes), NULL)) {
        json_set_integer(reply, "decoded_at", (int64_t)bytes.len);
        buf_append(&bytes, buf_view(&text));
    }
    task_reply(task, done ? NULL : &err, reply, done ? buf_view(&bytes) : VIEW(""));
}

static void file_tools_on_walked(void *context, struct view text, const struct error *failure)
{
    AUTO_FREE struct walk_task *walking = context;
    if (walking->tree->names_walk == walking->walk)
        walking->tree->names_walk = NULL;
    task_reply(walking->task, failure, walking->reply, text);
}

static void file_tools_on_cancel(void *context, struct message *message)
{
    (void)message;
    struct walk *walk = ((struct walk_task *)context)->walk;
    file_tools_on_walked(context, VIEW(""), &(struct error){ERROR_INTERRUPTED, "the order was cancelled"});
    walk_cancel(walk);
}

/* Returns the walk, or NULL once it has ended the task with the failure. */
static struct walk *file_tools_start_walk(struct tree *tree, struct task *task, struct walk_request request)
{
    CLEANUP(git_settings_free) struct git_settings settings = {0};
    git_settings_read(&settings, &(struct sandbox_setup){.layout = tree->layout, .caches = tree->folders.caches});
    request.rules = &tree->rules;
    request.user_ignores = buf_view(&settings.ignored);
    struct walk_task *walking = memory_new(1, sizeof *walking);
    struct error err;
    *walking = (struct walk_task){.tree = tree, .task = task, .reply = json_new_object()};
    places_note_seen(walking->reply, request.start);
    walking->walk = workspace_walk(&tree->view, tree->loop, &request, file_tools_on_walked, walking, &err);
    if (!walking->walk) {
        task_reply(task, &err, walking->reply, VIEW(""));
        free(walking);
        return NULL;
    }
    task_listen(task, file_tools_on_cancel, walking);
    return walking->walk;
}

static void file_tools_walk(void *context, struct task *task, struct message *order)
{
    AUTO_PLACE struct place place = {0};
    struct view rest;
    if (!places_take(context, task, order, &place, &rest))
        return;
    file_tools_start_walk(context, task,
                          (struct walk_request){.start = &place,
                                                .glob = json_string(json_get(order->json, "arguments"), "glob"),
                                                .pattern = json_string(order->json, "pattern")});
}

static void file_tools_list_names(void *context, struct task *task, struct message *order)
{
    (void)order;
    struct tree *tree = context;
    AUTO_PLACE struct place top = {0};
    struct error err = {ERROR_LIMIT, "the names are being listed already"};
    if (tree->names_walk || !workspace_resolve(&tree->view, &top, ".", true, &err))
        task_reply(task, &err, NULL, VIEW(""));
    else
        tree->names_walk =
            file_tools_start_walk(tree, task, (struct walk_request){.start = &top, .for_completion = true});
}

const struct service_entry file_tools_orders[] = {
    {"read", file_tools_read, true},
    {"list", file_tools_walk, true},
    {"search", file_tools_walk, true},
    {"names", file_tools_list_names, false},
    {0},
};
