/* holdfast-tree: reads and changes one workspace on the gate's orders. It has no key and no network. */
#include "core/os/child.h"

#include "core/os/child_entry.h"
#include "sandbox/tree/changes/change_orders.h"
#include "sandbox/tree/confinement.h"
#include "sandbox/tree/context/attachments.h"
#include "sandbox/tree/context/skills.h"
#include "sandbox/tree/draft/catch_up.h"
#include "sandbox/tree/draft/draft_orders.h"
#include "sandbox/tree/draft/leftover.h"
#include "sandbox/tree/draft/telling.h"
#include "sandbox/tree/git/git_tools.h"
#include "sandbox/tree/masks/mask_orders.h"
#include "sandbox/tree/mirror/mirror.h"
#include "sandbox/tree/reads/file_tools.h"
#include "sandbox/tree/reads/head.h"
#include "sandbox/tree/reads/places.h"
#include "sandbox/tree/setup.h"
#include "sandbox/tree/workspace/deputy.h"

#include <unistd.h>

/* Each part lists its own orders. `close`, unless NULL, leaves its work in order before the process exits. */
static const struct {
    const struct service_entry *orders;
    void (*close)(struct tree *tree);
} parts[] = {
    /* clang-format off */
    {setup_orders, NULL},
    {confinement_orders, NULL},
    {places_orders, NULL},
    {file_tools_orders, NULL},
    {git_tools_orders, NULL},
    {head_orders, NULL},
    {attachments_orders, NULL},
    {skills_orders, NULL},
    {masks_orders, NULL},
    {draft_orders, NULL},
    /* clang-format on */

    {changes_orders, NULL},
};

/* This waits until the reply to `configure` has left, so that start-up need not. It comes before any later order. */
static void main_confine_once_configured(void *context)
{
    struct tree *tree = context;
    if (tree->policy && !tree->confined && !tree->failure.message[0])
        tree->confined = confinement_narrow(tree, &tree->failure);
}

/* Every read begins with one of these queries, and must find the person's edits in the draft. */
static bool main_begins_a_read(const struct message *order)
{
    const char *type = json_text(order->json, "type");
    return string_starts(type, "find_") || string_equal(type, "resolve") || string_equal(type, "resolve_for_git") ||
           string_equal(type, "skills") || string_equal(type, "names");
}

static void main_serve(void *context, struct task *task, struct message *order)
{
    struct tree *tree = context;
    main_confine_once_configured(tree);
    if (tree->failure.message[0]) {
        tree->refused = tree->refused || !message_is(order, "configure");
        task_reply(task, &tree->failure, NULL, VIEW(""));
        return;
    }
    struct error err;
    if (main_begins_a_read(order) && !catch_up(tree, CATCH_UP_TO_READ, &err)) {
        task_reply(task, &err, NULL, VIEW(""));
        return;
    }
    if (main_begins_a_read(order))
        telling_warn(tree);
    leftover_release(tree);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        for (const struct service_entry *entry = parts[i].orders; entry->type; entry++)
            if (message_is(order, entry->type)) {
                entry->serve(tree, task, order);
                return;
            }
}

/* The gate's events name the branch, and any order may be the one that follows a switch, or that changed the draft. */
static void main_on_replying(void *context)
{
    struct tree *tree = context;
    mirrors_follow_draft(tree);
    if (tree->policy && !tree->failure.message[0])
        head_tell(tree);
}

static struct service_entry *main_list_orders(void)
{
    struct service_entry *entries = NULL;
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        for (const struct service_entry *entry = parts[i].orders; entry->type; entry++)
            *ARRAY_PUSH(entries, count) = (struct service_entry){entry->type, main_serve, entry->needs_permit};
    *ARRAY_PUSH(entries, count) = (struct service_entry){0};
    return entries;
}

/* A worker that could not be set up again makes way for a new one, since the obstacle may have gone by then. */
static bool main_is_spent(const struct tree *tree)
{
    return tree->restarted && tree->failure.message[0] && tree->refused && !peer_backlog(service_peer(tree->service));
}

int main(void)
{
    int channel = child_enter();
    struct tree tree = {.deputy = deputy_start()};
    if (!loop_open(&tree.loop, &tree.failure))
        _exit(STATUS_ERROR);
    (void)!folders_find(&tree.folders, &tree.failure);
    const struct service_setup setup = {
        .entries = main_list_orders(), .context = &tree, .drained = main_confine_once_configured};
    struct error err;
    tree.service = service_open(tree.loop, channel, &setup, confinement_begin(&err) ? NULL : &err);
    service_on_replying(tree.service, main_on_replying);
    while (service_is_open(tree.service) && !main_is_spent(&tree))
        loop_turn(tree.loop);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i].close)
            parts[i].close(&tree);
    _exit(STATUS_DONE);
}
