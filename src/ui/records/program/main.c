/* holdfast-records: keeps the conversations and the history of prompts for the gate. Its arguments are `screen` or
 * `headless`, the state folder and the workspace. */
#include "core/base/digest.h"
#include "core/os/child.h"
#include "core/os/child_entry.h"
#include "core/os/confine/confine.h"
#include "core/os/file.h"
#include "core/os/ids.h"
#include "core/os/process.h"
#include "core/os/service.h"
#include "ui/records/prompt_history.h"
#include "ui/records/replay.h"
#include "ui/records/sessions_export.h"

#include <fcntl.h>
#include <unistd.h>

enum { ARGUMENT_CLIENT = 1, ARGUMENT_STATE, ARGUMENT_WORKSPACE, ARGUMENT_COUNT };
enum { MAX_LISTED = 500 };
#define MAX_BACKLOG KIB(256)

/* The conversation that one agent is in. */
struct claim {
    int64_t agent;
    char *id;     /* NULL unless it is locked */
    int lock;     /* -1 if an earlier worker took it, so that only the gate holds it */
    bool unsaved; /* the last attempt to save its index failed */
};

struct keeper {
    struct loop *loop;
    struct service *service;
    const struct folders *folders;
    const char *workspace;
    bool for_screen;
    bool told_history_failing;
    bool finished; /* it exits once its replies have left */
    struct claim *claims;
    size_t claim_count;
    struct task *resuming; /* that waits for the main loop, or is under way there */
    struct message resume_order;
};

/* Adds words for the person to a reply, and lends that back. Takes `text`. */
static cJSON *keeper_tell(cJSON *reply, const char *level, char *text)
{
    AUTO_FREE char *owned = text;
    json_set_string(reply, "level", level);
    json_set_view(reply, "notice", view_of(owned));
    return reply;
}

static void keeper_reply(struct task *task, const char *level, char *text)
{
    task_reply(task, NULL, keeper_tell(json_new_object(), level, text), VIEW(""));
}

/* Lent until the next call. */
static struct claim *keeper_claim(struct keeper *keeper, const cJSON *order)
{
    int64_t agent = json_integer(order, "agent", 1);
    for (size_t i = 0; i < keeper->claim_count; i++)
        if (keeper->claims[i].agent == agent)
            return &keeper->claims[i];
    struct claim *claim = ARRAY_PUSH(keeper->claims, keeper->claim_count);
    *claim = (struct claim){.agent = agent, .lock = -1};
    string_replace(&claim->id, json_string(order, "locked"));
    return claim;
}

/* Takes `lock` in place of the last one. The gate gets a copy, which outlasts this process. `id` may be NULL. */
static void keeper_hold(const struct keeper *keeper, struct claim *claim, const char *id, int lock)
{
    AUTO_JSON cJSON *notice = message_new("lock");
    json_set_integer(notice, "agent", claim->agent);
    json_set_string(notice, "id", id);
    if (id)
        peer_attach_descriptor(service_peer(keeper->service), fcntl(lock, F_DUPFD_CLOEXEC, 0));
    peer_send(service_peer(keeper->service), notice, VIEW(""));
    fd_close(&claim->lock);
    claim->lock = lock;
    string_replace(&claim->id, id);
}

/* Gives up the last conversation only once it has the new one. */
static bool keeper_lock(const struct keeper *keeper, struct claim *claim, const char *id, struct error *err)
{
    int lock = -1;
    if (string_equal(claim->id, id))
        return true;
    if (!sessions_lock(&lock, keeper->folders, id, err))
        return false;
    keeper_hold(keeper, claim, id, lock);
    return true;
}

/* Adds the order's part to the index. The first of a row of failures adds a warning to `reply`. */
static void keeper_save(cJSON *reply, struct keeper *keeper, const cJSON *order, const char *label)
{
    struct claim *claim = keeper_claim(keeper, order);
    const struct session_update update = {.id = json_text(order, "id"),
                                          .workspace = keeper->workspace,
                                          .run = json_text(order, "run"),
                                          .agent = claim->agent,
                                          .part = json_integer(order, "part", 0),
                                          .label = label};
    struct error err;
    bool saved = keeper_lock(keeper, claim, update.id, &err) && sessions_update(keeper->folders, &update, &err);
    if (!saved && !claim->unsaved)
        keeper_tell(reply, "warning",
                    string_format("%s. What follows may be missing when this conversation is resumed.", err.message));
    claim->unsaved = !saved;
}

static void keeper_note_turn(void *keeper, struct task *task, struct message *order)
{
    cJSON *reply = json_new_object();
    keeper_save(reply, keeper, order->json, buf_string(&order->body));
    task_reply(task, NULL, reply, VIEW(""));
}

static void keeper_enter(struct task *task, const char *id, bool resumed)
{
    cJSON *report = message_new("enter");
    json_set_string(report, "id", id);
    json_set_bool(report, "resumed", resumed);
    task_report(task, report, VIEW(""));
}

static void keeper_start_anew(void *keeper, struct task *task, struct message *order)
{
    struct claim *claim = keeper_claim(keeper, order->json);
    AUTO_FREE char *id = ids_new();
    keeper_hold(keeper, claim, NULL, -1);
    keeper_enter(task, id, false);
    task_reply(task, NULL, NULL, VIEW(""));
}

static void keeper_list(const struct keeper *keeper, struct task *task, const char *except)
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
        keeper_reply(task, "warning", string_format("A conversation is left out: %s", troubles.items[0]));
    else
        task_reply(task, NULL, NULL, VIEW(""));
}

/* A replay turns the loop while it waits for the gate, so it cannot run within a handler. */
static void keeper_serve_resume(void *context, struct task *task, struct message *order)
{
    struct keeper *keeper = context;
    if (!order->body.len) {
        keeper_list(keeper, task, json_text(order->json, "id"));
        return;
    }
    keeper->resuming = task;
    keeper->resume_order = *order;
    *order = (struct message){0};
}

static bool keeper_send(void *context, cJSON *report, struct view body)
{
    const struct keeper *keeper = context;
    task_report(keeper->resuming, report, body);
    while (peer_backlog(service_peer(keeper->service)) > MAX_BACKLOG)
        loop_turn(keeper->loop);
    return service_is_open(keeper->service);
}

/* Nothing changes unless the whole conversation can be read. */
static bool keeper_replay(cJSON *reply, struct keeper *keeper, struct message *order, struct error *err)
{
    AUTO_JSON cJSON *found = NULL;
    AUTO_JSON cJSON *index = NULL;
    struct claim *claim = keeper_claim(keeper, order->json);
    struct replay_request request = {
        .folders = keeper->folders, .for_screen = keeper->for_screen, .send = keeper_send, .context = keeper};
    if (!sessions_choose(&found, keeper->folders, keeper->workspace, buf_string(&order->body), err))
        return false;
    const char *id = json_text(found, "id");
    if (string_equal(id, claim->id))
        return error_set(err, ERROR_USAGE, "%s is this conversation", id);
    if (!replay_check(&request.weight, keeper->folders, found, err) || !keeper_lock(keeper, claim, id, err))
        return false;
    keeper_enter(keeper->resuming, id, true);
    /* Another run may have added to it before the lock was taken. */
    if (!sessions_load(&index, keeper->folders, id, err))
        return false;
    request.index = index;
    if (!replay_run(reply, &request, err))
        return false;
    json_set_string(order->json, "id", id);
    json_set_integer(order->json, "part", json_integer(order->json, "part", 0) + 1);
    keeper_tell(reply, "info", string_format("Resumed conversation %s.", id));
    keeper_save(reply, keeper, order->json, NULL);
    return true;
}

static void keeper_resume(struct keeper *keeper)
{
    cJSON *reply = json_new_object();
    struct error err;
    bool replayed = keeper_replay(reply, keeper, &keeper->resume_order, &err);
    task_reply(keeper->resuming, replayed ? NULL : &err, reply, VIEW(""));
    keeper->resuming = NULL;
    message_free(&keeper->resume_order);
}

static void keeper_export(void *context, struct task *task, struct message *order)
{
    const struct keeper *keeper = context;
    const char *id = json_text(order->json, "id");
    AUTO_FREE char *path = sessions_path(keeper->folders, id, "conversation.md");
    AUTO_JSON cJSON *index = NULL;
    AUTO_BUF struct buf text = {0};
    struct error err;
    if (!sessions_load(&index, keeper->folders, id, &err) && err.kind == ERROR_NOT_FOUND)
        keeper_reply(task, "info", string_format("No turn of this conversation has been saved yet."));
    else if (index && sessions_export(&text, keeper->folders, index, &err) &&
             file_replace(path, buf_view(&text), 0600, &err))
        keeper_reply(task, "info", string_format("Exported to %s", path));
    else
        task_reply(task, &err, NULL, VIEW(""));
}

static void keeper_remember(void *context, struct task *task, struct message *order)
{
    struct keeper *keeper = context;
    AUTO_FREE char *path = prompt_history_path(keeper->folders->state, keeper->workspace);
    struct error err;
    if (prompt_history_add(path, buf_view(&order->body), &err) || keeper->told_history_failing) {
        task_reply(task, NULL, NULL, VIEW(""));
        return;
    }
    keeper->told_history_failing = true;
    keeper_reply(task, "warning", string_format("Prompts are not being added to the history: %s.", err.message));
}

static void keeper_finish(void *context, struct task *task, struct message *order)
{
    (void)task, (void)order;
    struct keeper *keeper = context;
    keeper->finished = true;
}

/* A folder that cannot be made is left out, and saving then says what is wrong. */
static void keeper_add_folder(struct strings *list, const struct folders *folders, const char *name)
{
    AUTO_FREE char *path = string_format("%s/%s", folders->state, name);
    struct error err;
    if (folder_create(path, &err))
        strings_add(list, path);
}

static void keeper_run(struct loop *loop, const struct folders *folders, const char *workspace, bool for_screen)
{
    static const struct service_entry entries[] = {
        {"resume", keeper_serve_resume, false},
        {"new", keeper_start_anew, false},
        {"turn", keeper_note_turn, false},
        {"export", keeper_export, false},
        {"remember", keeper_remember, false},
        {"finish", keeper_finish, false},
        {0},
    };
    struct keeper keeper = {.loop = loop, .folders = folders, .workspace = workspace, .for_screen = for_screen};
    AUTO_STRINGS struct strings readable = {0};
    AUTO_STRINGS struct strings writable = {0};
    strings_add(&readable, folders->journal);
    keeper_add_folder(&writable, folders, "sessions");
    if (for_screen) {
        keeper_add_folder(&writable, folders, "prompts");
        digest_prepare();
    }
    struct error err;
    const struct confinement confinement = {.powers = POWER_FILES, .readable = &readable, .writable = &writable};
    const struct service_setup setup = {entries, &keeper, NULL};
    keeper.service = service_open(loop, CHILD_CHANNEL_FD, &setup, confine_worker(&confinement, &err) ? NULL : &err);
    while (service_is_open(keeper.service) && (!keeper.finished || peer_backlog(service_peer(keeper.service)))) {
        if (keeper.resuming)
            keeper_resume(&keeper);
        else
            loop_turn(loop);
    }
    /* The locks go first, because the gate takes the end of the channel for the end of this process. */
    process_close_from(CHILD_CHANNEL_FD + 1);
}

int main(int count, char **arguments)
{
    struct loop *loop = NULL;
    struct error err;
    child_enter();
    if (count != ARGUMENT_COUNT || !loop_open(&loop, &err))
        _exit(STATUS_ERROR);
    const struct folders folders = {.state = arguments[ARGUMENT_STATE],
                                    .journal = string_format("%s/journal", arguments[ARGUMENT_STATE])};
    keeper_run(loop, &folders, arguments[ARGUMENT_WORKSPACE], string_equal(arguments[ARGUMENT_CLIENT], "screen"));
    _exit(STATUS_DONE);
}
