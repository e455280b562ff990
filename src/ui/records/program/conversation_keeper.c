#include "ui/records/program/conversation_keeper.h"

#include "core/base/digest.h"
#include "core/os/file.h"
#include "ui/records/program/keeper.h"
#include "ui/records/prompt_history.h"
#include "ui/records/replay.h"
#include "ui/records/sessions_export.h"

enum { MAX_LISTED = 500 };
#define MAX_BACKLOG KIB(256)

struct conversation_keeper {
    struct loop *loop;
    struct service *service;
    const struct folders *folders;
    const char *workspace;
    bool for_screen;
    bool told_history_failing;
    size_t weight;       /* of the conversation that was found last */
    struct task *replay; /* that waits for the main loop, or is under way there */
    char *replay_id;
    bool replay_cancelled;
};

static void conversation_keeper_list(void *context, struct task *task, struct message *order)
{
    const struct conversation_keeper *keeper = context;
    AUTO_JSON cJSON *indexes = NULL;
    AUTO_STRINGS struct strings troubles = {0};
    struct error err;
    if (!sessions_list(&indexes, &troubles, keeper->folders, keeper->workspace, &err)) {
        task_reply(task, &err, NULL, VIEW(""));
        return;
    }
    cJSON *fields = json_new_object();
    cJSON *list = json_set(fields, "conversations", json_new_array());
    size_t count = 0;
    for (cJSON *index = indexes->child; index && count < MAX_LISTED; index = index->next, count++) {
        cJSON_DeleteItemFromObjectCaseSensitive(index, "parts");
        if (!json_is(index, "id", json_text(order->json, "except")))
            json_set(list, NULL, json_copy(index));
    }
    if (troubles.count)
        keeper_reply(task, fields, "warning", "A conversation is left out: %s", troubles.items[0]);
    else
        task_reply(task, NULL, fields, VIEW(""));
}

static bool conversation_keeper_find_newest(cJSON **index, const struct conversation_keeper *keeper, struct error *err)
{
    AUTO_JSON cJSON *list = NULL;
    AUTO_STRINGS struct strings troubles = {0};
    if (!sessions_list(&list, &troubles, keeper->folders, keeper->workspace, err))
        return false;
    *index = cJSON_DetachItemFromArray(list, 0);
    if (!*index && troubles.count)
        return error_set(err, ERROR_USAGE, "there is no conversation to continue in %s; %s", keeper->workspace,
                         troubles.items[0]);
    return *index || error_set(err, ERROR_USAGE, "there is no conversation to continue in %s", keeper->workspace);
}

static void conversation_keeper_find(void *context, struct task *task, struct message *order)
{
    struct conversation_keeper *keeper = context;
    const char *prefix = json_string(order->json, "prefix");
    AUTO_JSON cJSON *index = NULL;
    struct error err;
    bool found = prefix ? sessions_find(&index, keeper->folders, prefix, &err)
                        : conversation_keeper_find_newest(&index, keeper, &err);
    found = found && sessions_check_workspace(index, keeper->workspace, &err) &&
            replay_check(&keeper->weight, keeper->folders, index, &err);
    cJSON *fields = json_new_object();
    json_set_string(fields, "id", json_string(index, "id"));
    task_reply(task, found ? NULL : &err, fields, VIEW(""));
}

static void conversation_keeper_cancel_replay(void *context, struct message *message)
{
    (void)message;
    struct conversation_keeper *keeper = context;
    keeper->replay_cancelled = true;
}

/* The replay turns the loop while it waits for the gate, so it cannot run within a handler. */
static void conversation_keeper_queue_replay(void *context, struct task *task, struct message *order)
{
    struct conversation_keeper *keeper = context;
    keeper->replay = task;
    keeper->replay_cancelled = false;
    string_replace(&keeper->replay_id, json_text(order->json, "id"));
    task_listen(task, conversation_keeper_cancel_replay, keeper);
}

static bool conversation_keeper_send(void *context, cJSON *report, struct view body)
{
    const struct conversation_keeper *keeper = context;
    task_report(keeper->replay, report, body);
    while (peer_backlog(service_peer(keeper->service)) > MAX_BACKLOG)
        loop_turn(keeper->loop);
    return service_is_open(keeper->service) && !keeper->replay_cancelled;
}

static void conversation_keeper_replay(struct conversation_keeper *keeper)
{
    AUTO_JSON cJSON *index = NULL;
    cJSON *past = json_new_object();
    struct error err;
    bool replayed = sessions_load(&index, keeper->folders, keeper->replay_id, &err);
    const struct replay_request request = {keeper->folders,          index, keeper->for_screen, keeper->weight,
                                           conversation_keeper_send, keeper};
    replayed = replayed && replay_run(past, &request, &err);
    task_reply(keeper->replay, replayed ? NULL : &err, past, VIEW(""));
    keeper->replay = NULL;
}

static void conversation_keeper_save(void *context, struct task *task, struct message *order)
{
    const struct conversation_keeper *keeper = context;
    const struct session_update update = {.id = json_text(order->json, "id"),
                                          .workspace = keeper->workspace,
                                          .run = json_text(order->json, "run"),
                                          .agent = json_integer(order->json, "agent", 1),
                                          .part = json_integer(order->json, "part", 0),
                                          .label = json_string(order->json, "label")};
    struct error err;
    task_reply(task, sessions_update(keeper->folders, &update, &err) ? NULL : &err, NULL, VIEW(""));
}

static void conversation_keeper_export(void *context, struct task *task, struct message *order)
{
    const struct conversation_keeper *keeper = context;
    const char *id = json_text(order->json, "id");
    AUTO_FREE char *path = sessions_path(keeper->folders, id, "conversation.md");
    AUTO_JSON cJSON *index = NULL;
    AUTO_BUF struct buf text = {0};
    struct error err;
    if (!sessions_load(&index, keeper->folders, id, &err) && err.kind == ERROR_NOT_FOUND)
        keeper_reply(task, NULL, "info", "No turn of this conversation has been saved yet.");
    else if (index && sessions_export(&text, keeper->folders, index, &err) &&
             file_replace(path, buf_view(&text), 0600, &err))
        keeper_reply(task, NULL, "info", "Exported to %s", path);
    else
        task_reply(task, &err, NULL, VIEW(""));
}

static void conversation_keeper_remember(void *context, struct task *task, struct message *order)
{
    struct conversation_keeper *keeper = context;
    AUTO_FREE char *path = prompt_history_path(keeper->folders->state, keeper->workspace);
    struct error err;
    if (prompt_history_add(path, buf_view(&order->body), &err) || keeper->told_history_failing) {
        task_reply(task, NULL, NULL, VIEW(""));
        return;
    }
    keeper->told_history_failing = true;
    keeper_reply(task, NULL, "warning", "Prompts are not being added to the history: %s.", err.message);
}

/* A folder that cannot be made is left out, and saving then says what is wrong. */
static void conversation_keeper_add_folder(struct strings *list, const struct folders *folders, const char *name)
{
    AUTO_FREE char *path = string_format("%s/%s", folders->state, name);
    struct error err;
    if (folder_create(path, &err))
        strings_add(list, path);
}

void conversation_keeper_run(struct loop *loop, const struct folders *folders, const char *workspace, bool for_screen)
{
    static const struct service_entry entries[] = {
        {"list", conversation_keeper_list, false},
        {"find", conversation_keeper_find, false},
        {"replay", conversation_keeper_queue_replay, false},
        {"save", conversation_keeper_save, false},
        {"export", conversation_keeper_export, false},
        {"remember", conversation_keeper_remember, false},
        {"finish", keeper_serve_finish, false},
        {0},
    };
    struct conversation_keeper keeper = {
        .loop = loop, .folders = folders, .workspace = workspace, .for_screen = for_screen};
    AUTO_STRINGS struct strings readable = {0};
    AUTO_STRINGS struct strings writable = {0};
    strings_add(&readable, folders->journal);
    conversation_keeper_add_folder(&writable, folders, "sessions");
    if (for_screen) {
        conversation_keeper_add_folder(&writable, folders, "prompts");
        digest_prepare();
    }
    keeper.service = keeper_open(loop, &readable, &writable, &(struct service_setup){entries, &keeper, NULL});
    while (service_is_open(keeper.service)) {
        if (keeper.replay)
            conversation_keeper_replay(&keeper);
        else
            loop_turn(loop);
    }
}
