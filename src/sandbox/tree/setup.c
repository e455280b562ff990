#include "sandbox/tree/setup.h"

#include "core/decide/policy/compiled.h"
#include "core/os/file.h"
#include "core/proto/tree.h"
#include "core/store/config.h"
#include "core/store/layer_place.h"
#include "core/store/state_folders.h"
#include "sandbox/tree/changes/salvage.h"
#include "sandbox/tree/draft/draft_orders.h"
#include "sandbox/tree/draft/shelf_upkeep.h"
#include "sandbox/tree/repository/repository.h"
#include "sandbox/tree/rules/guarded_paths.h"
#include "sandbox/tree/undo/undo_store.h"
#include "sandbox/tree/workspace/moved.h"
#include "sandbox/tree/workspace/recover.h"

static void setup_reply(struct tree *tree, struct task *task, bool succeeded)
{
    task_reply(task, succeeded ? NULL : &tree->failure, NULL, VIEW(""));
}

static void setup_reply_with_layout(const struct tree *tree, struct task *task)
{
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

static bool setup_find_workspace(struct tree *tree, const char *folder)
{
    workspace_close(tree->workspace);
    if (!workspace_open(&tree->workspace, folder, tree->folders.helpers, &tree->failure))
        return false;
    tree->layout = workspace_layout(tree->workspace);
    tree->workspace->deputy = tree->deputy;
    return true;
}

static bool setup_keep_journal(void *context, const struct recovery *recovery)
{
    (void)recovery;
    *(bool *)context = true;
    return false;
}

/* A repair can bring back .git, and with it another layout, so the workspace is opened again. The journals stay until
 * the gate has recorded what became of them, and a failure comes up again then. */
static bool setup_repair(struct tree *tree, const char *folder)
{
    struct error err;
    if (!workspace_recover(tree->workspace, tree->folders.landings, setup_keep_journal, &tree->unsettled, &err) ||
        !undo_store_is_settled_for(tree->folders.undo, tree->layout->roots[0].path))
        tree->unsettled = true;
    return !tree->unsettled || setup_find_workspace(tree, folder);
}

static void setup_open(void *context, struct task *task, struct message *order)
{
    const char *folder = buf_string(&order->body);
    if (!setup_find_workspace(context, folder) || !setup_repair(context, folder)) {
        setup_reply(context, task, false);
        return;
    }
    repository_recover(context);
    setup_reply_with_layout(context, task);
}

/* The layout is not looked for again, since a command may have changed what would be found. */
static void setup_reopen(void *context, struct task *task, struct message *order)
{
    struct tree *tree = context;
    struct workspace *workspace = tree->workspace = workspace_new(tree->folders.helpers);
    tree->layout = &workspace->layout;
    workspace->deputy = tree->deputy;
    tree->restarted = true;
    bool decoded = layout_decode(&workspace->layout, &workspace->owned, buf_view(&order->body),
                                 json_true(order->json, "repository")) ||
                   error_set(&tree->failure, ERROR_INVALID, "the layout is malformed");
    for (size_t i = 0; i < workspace->layout.root_count; i++)
        workspace->layout.roots[i].fd = peer_take_descriptor(service_peer(tree->service));
    setup_reply(tree, task, decoded && workspace_check_unmoved(workspace, &tree->failure));
}

static void setup_take_settings(struct tree *tree, const cJSON *settings)
{
    AUTO_FREE char *file = path_join(tree->folders.config, "config.json");
    const cJSON *item = NULL;
    layer_place_apply(&tree->folders, json_string(settings, "layers"));
    tree->config.may_hold_secret = json_true(settings, "config_is_secret");
    cJSON_ArrayForEach(item, json_array(settings, "key_files"))
        strings_take(&tree->config.key_files,
                     config_expand_path(&(struct config){.path = file, .home = tree->folders.home}, item->valuestring));
}

static bool setup_take_field(struct tree *tree, char tag, struct view value)
{
    struct tracked *tracked = &tree->workspace->tracked;
    switch (tag) {
    case TREE_POLICY:
        return policy_read_compiled(tree->policy, value, &tree->failure);
    case TREE_HIDE:
        globs_read_compiled(&tree->hide, value);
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
    struct view fields = buf_view(&order->body);
    setup_take_settings(tree, order->json);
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
    draft_orders_use(tree, order->json);
    cJSON *reply = json_new_object();
    salvage_list(reply, tree);
    task_reply(task, valid ? NULL : &tree->failure, reply, VIEW(""));
}

static void setup_remove_scratch(void *context, struct task *task, struct message *order)
{
    struct tree *tree = context;
    AUTO_FREE char *path = string_format("%s/%s", tree->folders.scratch, json_text(order->json, "run"));
    struct error err;
    shelf_upkeep_prune(tree, undo_limits_of(json_get(order->json, "undo")).days);
    task_reply(task, folders_remove_scratch(path, &err) ? NULL : &err, NULL, VIEW(""));
}

const struct service_entry setup_orders[] = {
    {"open", setup_open, false},
    {"reopen", setup_reopen, false},
    {"configure", setup_configure, false},
    {"remove_scratch", setup_remove_scratch, false},
    {0},
};
