#include "sandbox/tree/masks/mask_orders.h"

#include "core/os/clock.h"
#include "sandbox/plan/launch_order.h"
#include "sandbox/tree/draft/leftover.h"
#include "sandbox/tree/draft/underlay.h"
#include "sandbox/tree/masks/obstacles.h"
#include "sandbox/tree/masks/shelter.h"
#include "sandbox/tree/workspace/moved.h"

#include <stdlib.h>

/* In a large tree an inspection is slow, so it is kept to a share of the time. */
enum { INSPECT_MS = 500, INSPECT_SHARE = 20 };
/* Removing a layer takes milliseconds at best. It waits for a moment, or for the next sandbox to be starting. */
enum { REMOVE_WHEN_IDLE_MS = 50, REMOVE_AFTER_SCAN_MS = 1 };

/* A `scan` order, which stays open until the gate cancels it. */
struct scan_order {
    struct tree_masks *masks;
    struct scan_order *next;
    struct task *task;
    int64_t number;
    bool lasting;
    bool exposed; /* for good */
};

struct tree_masks {
    struct tree *tree;
    struct loop *loop;
    struct scans *scans;
    struct scan_order *open;
    struct watch *inspection;
    struct watch *removal;
};

static struct tree_masks *masks_of(struct tree *tree)
{
    if (!tree->masks) {
        tree->masks = memory_new(1, sizeof *tree->masks);
        tree->masks->tree = tree;
        tree->masks->loop = tree->loop;
        tree->masks->scans = scans_new(tree->workspace, tree->layout, &tree->rules);
    }
    return tree->masks;
}

struct scans *masks_scans(struct tree *tree)
{
    return masks_of(tree)->scans;
}

/* Reports each lasting program that no longer fits the listing. */
static void masks_report_unfit(const struct tree_masks *masks)
{
    for (struct scan_order *order = masks->open; order; order = order->next) {
        if (!order->lasting || order->exposed)
            continue;
        AUTO_FREE char *path = scans_inspect(masks->scans, order->number);
        order->exposed = path != NULL;
        if (path)
            task_report(order->task, message_new("exposed"), view_of(path));
    }
}

static bool masks_has_lasting(const struct tree_masks *masks)
{
    const struct scan_order *order = masks->open;
    while (order && (!order->lasting || order->exposed))
        order = order->next;
    return order != NULL;
}

static void masks_on_inspection_due(void *context, int detail)
{
    (void)detail;
    struct tree_masks *masks = context;
    masks->inspection = NULL;
    if (!masks_has_lasting(masks))
        return;
    int64_t began_ms = clock_steady_ms();
    scans_look(masks->scans);
    masks_report_unfit(masks);
    int64_t delay_ms = INSPECT_MS + (clock_steady_ms() - began_ms) * INSPECT_SHARE;
    masks->inspection = loop_timer(masks->loop, delay_ms, masks_on_inspection_due, masks);
}

/* Inspects every lasting program afresh, and tells whether the one of this action passed. */
static bool masks_passes(const struct tree_masks *masks, int64_t number)
{
    const struct scan_order *order = masks->open;
    while (order && order->number != number)
        order = order->next;
    if (!order || !order->lasting)
        return false;
    scans_look(masks->scans);
    masks_report_unfit(masks);
    return !order->exposed;
}

static void masks_on_removal_due(void *context, int detail)
{
    (void)detail;
    struct tree_masks *masks = context;
    masks->removal = NULL;
    scans_remove_layers(masks->scans);
}

static void masks_remove_layers_in(struct tree_masks *masks, int64_t delay_ms)
{
    watch_cancel(&masks->removal);
    masks->removal = loop_timer(masks->loop, delay_ms, masks_on_removal_due, masks);
}

static void masks_on_cancel(void *context, struct message *message)
{
    (void)message;
    AUTO_FREE struct scan_order *order = context;
    struct scan_order **link = &order->masks->open;
    while (*link != order)
        link = &(*link)->next;
    *link = order->next;
    scans_release(order->masks->scans, order->number);
    drafting_stir(order->masks->tree);
    masks_remove_layers_in(order->masks, REMOVE_WHEN_IDLE_MS);
    task_reply(order->task, NULL, NULL, VIEW(""));
}

static bool masks_begin(struct tree *tree, struct launch_order *asked, const struct message *message, struct buf *steps,
                        struct error *err)
{
    if (!launch_order_read_rights(asked, message->json, err) || !workspace_check_unmoved(tree->workspace, err))
        return false;
    if (!json_string(message->json, "server") && !leftover_admit_command(tree, err))
        return false;
    workspace_pin_tracked(tree->workspace);
    if (asked->launch.git_writable)
        workspace_settle_tracked(tree->workspace);
    AUTO_FREE char *scratch = view_copy(buf_view(&message->body));
    AUTO_UNDERLAY struct draft_underlay draft = {0};
    if (asked->launch.access == ACCESS_OVERLAY && !underlay_prepare(&draft, tree, err))
        return false;
    if (scans_begin(masks_scans(tree), json_integer(message->json, "permit", 0), &asked->launch, scratch,
                    &draft.underlay, steps, err))
        return true;
    return error_set(err, ERROR_NO_SANDBOX, "the sandbox could not be set up: %s", err->message);
}

static void masks_scan(void *context, struct task *task, struct message *message)
{
    struct tree_masks *masks = masks_of(context);
    AUTO_LAUNCH_ORDER struct launch_order asked = {0};
    AUTO_BUF struct buf steps = {0};
    struct error err;
    bool begun = masks_begin(context, &asked, message, &steps, &err);
    if (masks->removal || !begun)
        masks_remove_layers_in(masks, REMOVE_AFTER_SCAN_MS);
    if (!begun) {
        task_reply(task, &err, NULL, VIEW(""));
        return;
    }
    /* The new program could take data from the others, so the gate hears first of any that must be stopped. */
    masks_report_unfit(masks);
    struct scan_order *order = memory_new(1, sizeof *order);
    *order = (struct scan_order){.masks = masks,
                                 .next = masks->open,
                                 .task = task,
                                 .number = json_integer(message->json, "permit", 0),
                                 .lasting = asked.launch.lasting};
    masks->open = order;
    task_listen(task, masks_on_cancel, order);
    task_report(task, message_new("masks"), buf_view(&steps));
    if (order->lasting && !masks->inspection)
        masks->inspection = loop_timer(masks->loop, INSPECT_MS, masks_on_inspection_due, masks);
}

static void masks_inspect(void *context, struct task *task, struct message *order)
{
    cJSON *reply = json_new_object();
    json_set_bool(reply, "passed", masks_passes(masks_of(context), json_integer(order->json, "action", 0)));
    task_reply(task, NULL, reply, VIEW(""));
}

static void masks_review_exit(void *context, struct task *task, struct message *order)
{
    cJSON *reply = json_new_object();
    json_set_bool(reply, "passed", masks_passes(masks_of(context), json_integer(order->json, "permit", 0)));
    obstacles_explain(reply, context, order);
    task_reply(task, NULL, reply, VIEW(""));
}

const struct service_entry masks_orders[] = {
    {"shelter", shelter_serve, false},
    {"scan", masks_scan, true},
    {"inspect", masks_inspect, false},
    {"review_exit", masks_review_exit, true},
    {0},
};
