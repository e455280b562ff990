#include "ui/records/program/conversation_keeper.h"

#include "core/base/digest.h"
#include "core/os/file.h"
#include "ui/records/program/keeper.h"
#include "ui/records/prompt_history.h"
#include "ui/records/replay.h"
#include "ui/records/sessions_export.h"

enum { MAX_LISTED = 500 };
#define MAX_BACKLOG KIB(256)

/* The conversation that one agent is in. */
struct claim {
    int64_t agent;
    char *id; /* NULL unless `lock` is held */
    int lock;
    bool unsaved; /* the last attempt to save its index failed */
};

struct conversation_keeper {
    struct loop *loop;
    struct service *service;
    const struct folders *folders;
    const char *workspace;
    bool for_screen;
    bool told_history_failing;
    struct claim *claims;
    size_t claim_count;
    struct task *resuming; /* that waits for the main loop, or is under way there */
    struct message resume_order;
};

/* Lent until the next call. */
static struct claim *conversation_keeper_claim(struct conversation_keeper *keeper, const cJSON *order)
{
    int64_t agent = json_integer(order, "agent", 1);
    for (size_t i = 0; i < keeper->claim_count; i++)
        if (keeper->claims[i].agent == agent)
            return &keeper->claims[i];
    struct claim *claim = ARRAY_PUSH(keeper->claims, keeper->claim_count);
    *claim = (struct claim){.agent = agent, .lock = -1};
    return claim;
}

/* Gives up the last conversation only once it has the new one. */
static bool conversation_keeper_lock(struct claim *claim, const struct folders *folders, const char *id,
                                     struct error *err)
{
    int lock = -1;
    if (string_equal(claim->id, id))
        return true;
    if (!sessions_lock(&lock, folders, id, err))
        return false;
    fd_close(&claim->lock);
    claim->lock = lock;
    string_replace(&claim->id, id);
    return true;
}

/* Adds the order's part to the index. The first of a row of failures adds a warning to `reply`. */
static void conversation_keeper_save(cJSON *reply, struct conversation_keeper *keeper, const cJSON *order,
                                     const char *label)
{
    struct claim *claim = conversation_keeper_claim(keeper, order);
    const struct session_update update = {.id = json_text(order, "id"),
                                          .workspace = keeper->workspace,
                                          .run = json_text(order, "run"),
                                          .agent = claim->agent,
                                          .part = json_integer(order, "part", 0),
                                          .label = label};
    struct error err;
    bool saved = conversation_keeper_lock(claim, keeper->folders, update.id, &err) &&
                 sessions_update(keeper->folders, &update, &err);
    if (!saved && !claim->unsaved) {
        AUTO_FREE char *warning =
            string_format("%s. What follows may be missing when this conversation is resumed.", err.message);
        json_set_view(reply, "warning", view_of(warning));
    }
    claim->unsaved = !saved;
}

static void conversation_keeper_note_turn(void *keeper, struct task *task, struct message *order)
{
    cJSON *reply = json_new_object();
    conversation_keeper_save(reply, keeper, order->json, buf_string(&order->body));
    task_reply(task, NULL, reply, VIEW(""));
}

static void conversation_keeper_enter(struct task *task, const char *id, bool resumed)
{
    cJSON *report = message_new("enter");
    json_set_string(report, "id", id);
    json_set_bool(report, "resumed", resumed);
    task_report(task, report, VIEW(""));
}

static void conversation_keeper_start_anew(void *keeper, struct task *task, struct message *order)
{
    struct claim *claim = conversation_keeper_claim(keeper, order->json);
    AUTO_FREE char *id = folders_new_id();
    fd_close(&claim->lock);
    string_replace(&claim->id, NULL);
    conversation_keeper_enter(task, id, false);
    task_reply(task, NULL, NULL, VIEW(""));
}

static void conversation_keeper_list(const struct conversation_keeper *keeper, struct task *task, const char *except)
{
    AUTO_JSON cJSON *indexes = NULL;
    AUTO_STRINGS struct strings troubles = {0};
    struct error err;
    if (!sessions_list(&indexes, &troubles, keeper->folders, keeper->workspace, &err)) {
        task_reply(task, &err, NULL, VIEW(""));
        return;
    }
    cJSON *report = message_new("conversation_list");
    cJSON *list = json_set(report, "conversations", json_new_array());
    size_t count = 0;
    for (cJSON *index = indexes->child; index && count < MAX_LISTED; index = index->next, count++) {
        cJSON_DeleteItemFromObjectCaseSensitive(index, "parts");
        if (!json_is(index, "id", except))
            json_set(list, NULL, json_copy(index));
    }
    task_report(task, report, VIEW(""));
    if (troubles.count)
        keeper_reply(task, "warning", "A conversation is left out: %s", troubles.items[0]);
    else
        task_reply(task, NULL, NULL, VIEW(""));
}

/* A replay turns the loop while it waits for the gate, so it cannot run within a handler. */
static void conversation_keeper_serve_resume(void *context, struct task *task, struct message *order)
{
    struct conversation_keeper *keeper = context;
    if (!order->body.len) {
        conversation_keeper_list(keeper, task, json_text(order->json, "id"));
        return;
    }
    keeper->resuming = task;
    keeper->resume_order = *order;
    *order = (struct message){0};
}

static bool conversation_keeper_send(void *context, cJSON *report, struct view body)
{
    const struct conversation_keeper *keeper = context;
    task_report(keeper->resuming, report, body);
    while (peer_backlog(service_peer(keeper->service)) > MAX_BACKLOG)
        loop_turn(keeper->loop);
    return service_is_open(keeper->service);
}

/* Nothing changes unless the whole conversation can be read. */
static bool conversation_keeper_replay(cJSON *reply, struct conversation_keeper *keeper, struct message *order,
                                       struct error *err)
{
    AUTO_JSON cJSON *found = NULL;
    AUTO_JSON cJSON *index = NULL;
    struct claim *claim = conversation_keeper_claim(keeper, order->json);
    struct replay_request request = {.folders = keeper->folders,
                                     .for_screen = keeper->for_screen,
                                     .send = conversation_keeper_send,
                                     .context = keeper};
    if (!sessions_choose(&found, keeper->folders, keeper->workspace, buf_string(&order->body), err))
        return false;
    const char *id = json_text(found, "id");
    if (string_equal(id, claim->id))
        return error_set(err, ERROR_USAGE, "%s is this conversation", id);
    if (!replay_check(&request.weight, keeper->folders, found, err) ||
        !conversation_keeper_lock(claim, keeper->folders, id, err))
        return false;
    conversation_keeper_enter(keeper->resuming, id, true);
    /* Another run may have added to it before the lock was taken. */
    if (!sessions_load(&index, keeper->folders, id, err))
        return false;
    request.index = index;
    if (!replay_run(reply, &request, err))
        return false;
    json_set_string(order->json, "id", id);
    json_set_integer(order->json, "part", json_integer(order->json, "part", 0) + 1);
    AUTO_FREE char *info = string_format("Resumed conversation %s.", id);
    json_set_string(reply, "info", info);
    conversation_keeper_save(reply, keeper, order->json, NULL);
    return true;
}

static void conversation_keeper_resume(struct conversation_keeper *keeper)
{
    cJSON *reply = json_new_object();
    struct error err;
    bool replayed = conversation_keeper_replay(reply, keeper, &keeper->resume_order, &err);
    task_reply(keeper->resuming, replayed ? NULL : &err, reply, VIEW(""));
    keeper->resuming = NULL;
    message_free(&keeper->resume_order);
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
        keeper_reply(task, "info", "No turn of this conversation has been saved yet.");
    else if (index && sessions_export(&text, keeper->folders, index, &err) &&
             file_replace(path, buf_view(&text), 0600, &err))
        keeper_reply(task, "info", "Exported to %s", path);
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
    keeper_reply(task, "warning", "Prompts are not being added to the history: %s.", err.message);
}

static void conversation_keeper_finish(void *context, struct task *task, struct message *order)
{
    (void)task, (void)order;
    const struct conversation_keeper *keeper = context;
    keeper_finish(keeper->service);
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
        {"resume", conversation_keeper_serve_resume, false},
        {"new", conversation_keeper_start_anew, false},
        {"turn", conversation_keeper_note_turn, false},
        {"export", conversation_keeper_export, false},
        {"remember", conversation_keeper_remember, false},
        {"finish", conversation_keeper_finish, false},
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
        if (keeper.resuming)
            conversation_keeper_resume(&keeper);
        else
            loop_turn(loop);
    }
}
