#include "sandbox/tree/masks/mask_orders.h"

#include "core/os/clock.h"
#include "sandbox/plan/launch_order.h"
#include "sandbox/tree/draft/leftover.h"
#include "sandbox/tree/draft/underlay.h"
#include "sandbox/tree/masks/obstacles.h"
#include "sandbox/tree/masks/shelter.h"
#include "sandbox/tree/mirror/mirror.h"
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
    struct message message;
    struct mirror *mirror; /* a job's, unless it runs in direct mode */
    bool lasting;          /* it is being inspected */
    bool exposed;          /* for good */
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
        if (!path)
            continue;
        mirror_forget(order->mirror);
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
    mirrors_stir(masks->tree);
    scans_look(masks->scans);
    masks_report_unfit(masks);
    int64_t delay_ms = INSPECT_MS + (clock_steady_ms() - began_ms) * INSPECT_SHARE;
    masks->inspection = loop_timer(masks->loop, delay_ms, masks_on_inspection_due, masks);
}

static struct scan_order *masks_find(const struct tree_masks *masks, int64_t number)
{
    struct scan_order *order = masks->open;
    while (order && order->number != number)
        order = order->next;
    return order;
}

/* Inspects every lasting program afresh, and tells whether the one of this action passed. */
static bool masks_passes(const struct tree_masks *masks, int64_t number)
{
    const struct scan_order *order = masks_find(masks, number);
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

/* Replies to the order, and frees it. */
static void masks_end(struct scan_order *order, const struct error *failure)
{
    struct scan_order **link = &order->masks->open;
    while (*link != order)
        link = &(*link)->next;
    *link = order->next;
    scans_release(order->masks->scans, order->number);
    mirror_close(order->mirror);
    drafting_stir(order->masks->tree);
    mirrors_stir(order->masks->tree);
    masks_remove_layers_in(order->masks, failure ? REMOVE_AFTER_SCAN_MS : REMOVE_WHEN_IDLE_MS);
    task_reply(order->task, failure, NULL, VIEW(""));
    message_free(&order->message);
    free(order);
}

static void masks_on_cancel(void *context, struct message *message)
{
    struct scan_order *order = context;
    if (message_is(message, "keep") && mirror_is_recoverable(order->mirror)) {
        scans_keep_layers(order->masks->scans, order->number);
        mirror_leave(order->mirror);
        order->mirror = NULL;
    }
    masks_end(order, NULL);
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
    return err->kind != ERROR_STALE &&
           error_set(err, ERROR_NO_SANDBOX, "the sandbox could not be set up: %s", err->message);
}

static void masks_answer(void *context, const struct error *failure)
{
    struct scan_order *order = context;
    struct tree_masks *masks = order->masks;
    AUTO_LAUNCH_ORDER struct launch_order asked = {0};
    AUTO_BUF struct buf steps = {0};
    struct error err;
    /* The new program may ask a job for a file that the person has just saved. */
    if (masks->tree->mirrors) {
        mirrors_stir(masks->tree);
        mirrors_update(masks->tree);
    }
    if (failure || !masks_begin(masks->tree, &asked, &order->message, &steps, &err) ||
        (order->mirror && !(mirror_start(order->mirror, &err) &&
                            scans_add_mirror(masks->scans, order->number, order->mirror, &steps, &err)))) {
        masks_end(order, failure ? failure : &err);
        return;
    }
    if (masks->removal)
        masks_remove_layers_in(masks, REMOVE_AFTER_SCAN_MS);
    /* The new program could take data from the others, so the gate hears first of any that must be stopped. */
    masks_report_unfit(masks);
    order->lasting = asked.launch.lasting;
    task_report(order->task, message_new("masks"), buf_view(&steps));
    if (order->lasting && !masks->inspection)
        masks->inspection = loop_timer(masks->loop, INSPECT_MS, masks_on_inspection_due, masks);
}

static void masks_scan(void *context, struct task *task, struct message *message)
{
    struct tree_masks *masks = masks_of(context);
    struct scan_order *order = memory_new(1, sizeof *order);
    *order = (struct scan_order){.masks = masks,
                                 .next = masks->open,
                                 .task = task,
                                 .number = json_integer(message->json, "permit", 0),
                                 .message = *message};
    *message = (struct message){0};
    masks->open = order;
    task_listen(task, masks_on_cancel, order);
    const cJSON *json = order->message.json;
    if (!json_true(json, "lasting") || !json_is(json, "access", access_names[ACCESS_OVERLAY])) {
        masks_answer(order, NULL);
        return;
    }
    const struct mirror_setup setup = {.tree = context,
                                       .task = task,
                                       .job = json_integer(json, "job", 0),
                                       .action = order->number,
                                       .planning = json_true(json, "plan"),
                                       .scratch = buf_string(&order->message.body),
                                       .built = masks_answer,
                                       .context = order};
    struct error err;
    order->mirror = mirror_open(&setup, &err);
    if (!order->mirror)
        masks_end(order, &err);
}

bool masks_finish_job(struct tree *tree, int64_t number, bool lands, struct error *err)
{
    struct scan_order *order = masks_find(masks_of(tree), number);
    const struct overlay *overlay = order && order->mirror ? scans_overlay(masks_scans(tree), number) : NULL;
    if (!overlay)
        return true;
    order->lasting = false;
    return mirror_finish(order->mirror, overlay->layers[0], lands, err) &&
           scans_renew(masks_scans(tree), number, tree->draft ? tree->draft->manifest.serial : 0, err);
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
