#include "sandbox/tree/setup.h"

#include "core/decide/policy/compose.h"
#include "core/decide/policy/layer_list.h"
#include "core/proto/tree.h"
#include "sandbox/tree/rules/guarded_paths.h"
#include "sandbox/tree/undo/undo_store.h"
#include "sandbox/tree/workspace/moved.h"
#include "sandbox/tree/workspace/recover.h"

static void setup_reply(struct tree *tree, struct task *task, bool succeeded)
{
    task_reply(task, succeeded ? NULL : &tree->failure, NULL, VIEW(""));
}

static void setup_open(void *context, struct task *task, struct message *order)
{
    struct tree *tree = context;
    if (!workspace_open(&tree->workspace, buf_string(&order->body), tree->folders.helpers, &tree->failure)) {
        setup_reply(tree, task, false);
        return;
    }
    tree->layout = workspace_layout(tree->workspace);
    tree->workspace->lister = tree->lister;
    AUTO_BUF struct buf fields = {0};
    field_add(&fields, view_of(tree->layout->start));
    for (size_t i = 0; i < tree->layout->root_count; i++) {
        field_add(&fields, view_of(tree->layout->roots[i].path));
        field_add(&fields, view_of(tree->layout->roots[i].prefix));
    }
    cJSON *reply = json_new_object();
    json_set_bool(reply, "repository", tree->layout->repository);
    json_set_bool(reply, "unsettled", tree->unsettled);
    task_reply(task, NULL, reply, buf_view(&fields));
}

static bool setup_keep_journal(void *context, const struct recovery *recovery)
{
    (void)recovery;
    *(bool *)context = true;
    return false;
}

/* A repair can bring back .git, and with it another layout, so the workspace is opened again. The journals stay until
 * the gate has recorded what became of them, and a failure comes up again then. */
static void setup_repair(void *context, struct task *task, struct message *order)
{
    struct tree *tree = context;
    struct error err;
    if (!workspace_recover(tree->workspace, tree->folders.landings, setup_keep_journal, &tree->unsettled, &err) ||
        !undo_store_is_settled_for(tree->folders.undo, tree->layout->roots[0].path))
        tree->unsettled = true;
    workspace_close(tree->workspace);
    setup_open(tree, task, order);
}

/* The layout is not looked for again, since a command may have changed what would be found. */
static void setup_reopen(void *context, struct task *task, struct message *order)
{
    struct tree *tree = context;
    struct workspace *workspace = tree->workspace = workspace_new(tree->folders.helpers);
    tree->layout = &workspace->layout;
    workspace->lister = tree->lister;
    tree->restarted = true;
    bool decoded = layout_decode(&workspace->layout, &workspace->owned, buf_view(&order->body),
                                 json_true(order->json, "repository")) ||
                   error_set(&tree->failure, ERROR_INVALID, "the layout is malformed");
    for (size_t i = 0; i < workspace->layout.root_count; i++)
        workspace->layout.roots[i].fd = peer_take_descriptor(service_peer(tree->service));
    setup_reply(tree, task, decoded && workspace_check_unmoved(workspace, &tree->failure));
}

static bool setup_add_hidden(struct tree *tree, struct view text)
{
    AUTO_FREE char *given = view_copy(text);
    AUTO_BUF struct buf pattern = {0};
    compose_path(&pattern, given);
    return globs_add(&tree->hide, buf_view(&pattern), false, &tree->failure);
}

static bool setup_take_field(struct tree *tree, char tag, struct view value)
{
    struct tracked *tracked = &tree->workspace->tracked;
    switch (tag) {
    case TREE_LAYERS:
        return policy_read_layers(tree->policy, value, &tree->failure);
    case TREE_HIDE:
        return setup_add_hidden(tree, value);
    case TREE_KEY_FILE:
        strings_take(&tree->config.key_files, view_copy(value));
        return true;
    case TREE_TRACKED:
        (void)map_slot(&tracked->names, value);
        return true;
    case TREE_INDEX_PINNED:
        tracked->pinned = true;
        return view_to_number(value, &tracked->stamp) ||
               error_set(&tree->failure, ERROR_INVALID, "the index's stamp is malformed");
    case TREE_INDEX_SETTLED:
        tracked->settled = true;
        return true;
    default:
        path_rules_add(&tree->rules, tag, value);
        return true;
    }
}

static void setup_on_tracked(void *context, bool hid_a_file)
{
    struct tree *tree = context;
    tree_send_rules(tree, hid_a_file ? tree->workspace->tracked.failure.message : NULL);
}

/* After a restart the order also has what the last worker found, and nothing is searched for again. */
static void setup_configure(void *context, struct task *task, struct message *order)
{
    struct tree *tree = context;
    tree->rules.policy = tree->policy = policy_new();
    tree->config.may_hold_secret = json_true(order->json, "config_is_secret");
    struct view fields = buf_view(&order->body);
    bool valid = true;
    char tag;
    for (struct view value; valid && field_next_tagged(&fields, &tag, &value);)
        valid = setup_take_field(tree, tag, value);
    if (valid && !tree->restarted) {
        own_paths_protect(&tree->rules, &tree->config, &tree->folders, tree->layout);
        guarded_paths_protect(&tree->rules, &tree->folders, tree->layout);
        tree_send_rules(tree, NULL);
    }
    struct tracked *tracked = &tree->workspace->tracked;
    tree->rules.hide = json_true(order->json, "own_hide_list") ? &tree->hide : NULL;
    tree->rules.tracked = &tracked->names;
    tracked->rules = &tree->rules;
    tracked->changed = setup_on_tracked;
    tracked->context = tree;
    setup_reply(tree, task, valid);
}

static void setup_use_helpers(void *context, struct task *task, struct message *order)
{
    struct tree *tree = context;
    workspace_use_helpers(tree->workspace, buf_string(&order->body));
    setup_reply(tree, task, true);
}

const struct service_entry setup_orders[] = {
    {"open", setup_open, false},           {"repair", setup_repair, false},       {"reopen", setup_reopen, false},
    {"configure", setup_configure, false}, {"helpers", setup_use_helpers, false}, {0},
};
