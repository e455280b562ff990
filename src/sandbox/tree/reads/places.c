#include "sandbox/tree/reads/places.h"

#include "core/proto/tree.h"
#include "sandbox/tree/workspace/resolve.h"

static void places_resolve(void *context, struct task *task, struct message *order)
{
    struct tree *tree = context;
    AUTO_PLACE struct place place = {0};
    struct error err;
    if (!workspace_resolve(tree->workspace, &place, buf_string(&order->body), json_true(order->json, "follow"), &err)) {
        task_reply(task, &err, NULL, VIEW(""));
        return;
    }
    (void)workspace_classify(tree->workspace, &tree->rules, place.name, place.folder, NULL);
    cJSON *reply = json_new_object();
    AUTO_BUF struct buf fields = {0};
    place_encode(reply, &fields, &place);
    task_reply(task, NULL, reply, buf_view(&fields));
}

static void places_pin_tracked(void *context, struct task *task, struct message *order)
{
    struct tree *tree = context;
    workspace_pin_tracked(tree->workspace);
    if (json_true(order->json, "settle"))
        workspace_settle_tracked(tree->workspace);
    task_reply(task, NULL, NULL, VIEW(""));
}

static void places_renew_rules(void *context, struct task *task, struct message *order)
{
    (void)order;
    tree_renew_rules(context);
    task_reply(task, NULL, NULL, VIEW(""));
}

const struct service_entry places_orders[] = {
    {"resolve", places_resolve, false},
    {"pin_tracked", places_pin_tracked, false},
    {"renew_rules", places_renew_rules, false},
    {0},
};
