#include "ui/records/program/config_keeper.h"

#include "core/os/file.h"
#include "ui/records/choices.h"
#include "ui/records/program/keeper.h"

#include <stdlib.h>
#include <string.h>

struct config_keeper {
    const char *path;
    struct service *service;
};

static void config_keeper_save_theme(void *context, struct task *task, struct message *order)
{
    const char *path = ((const struct config_keeper *)context)->path;
    const char *name = json_text(order->json, "name");
    struct error err;
    if (choices_save_theme(path, name, &err))
        keeper_reply(task, "info", "the theme %s is saved in %s", name, path);
    else
        keeper_reply(task, "warning", "the theme lasts only for this run: %s", err.message);
}

static void config_keeper_confirm_host(struct task *task, const char *host, const char *path)
{
    AUTO_FREE char *info = string_format("Saved %s to \"hosts\" in %s", host, path);
    cJSON *reply = json_new_object();
    json_set_view(reply, "info", view_of(info));
    json_set_view(reply, "saved_host", view_of(host));
    task_reply(task, NULL, reply, VIEW(""));
}

static void config_keeper_save_host(void *context, struct task *task, struct message *order)
{
    const char *path = ((const struct config_keeper *)context)->path;
    struct error err;
    if (choices_save_host(path, buf_string(&order->body), &err))
        config_keeper_confirm_host(task, buf_string(&order->body), path);
    else
        task_reply(task, &err, NULL, VIEW(""));
}

static void config_keeper_save_endpoint(void *context, struct task *task, struct message *order)
{
    const char *path = ((const struct config_keeper *)context)->path;
    const cJSON *choice = order->json;
    struct error err;
    if (choices_save_endpoint(path, json_string(choice, "provider"), json_string(choice, "base_url"),
                              json_text(choice, "argument"), &err))
        task_reply(task, NULL, NULL, VIEW(""));
    else
        keeper_reply(task, "warning", "This choice holds for this run only: %s", err.message);
}

static void config_keeper_save_server(void *context, struct task *task, struct message *order)
{
    const char *path = ((const struct config_keeper *)context)->path;
    struct error err;
    bool saved = choices_save_server(path, json_text(order->json, "name"), json_get(order->json, "entry"), &err);
    task_reply(task, saved ? NULL : &err, NULL, VIEW(""));
}

static void config_keeper_finish(void *context, struct task *task, struct message *order)
{
    (void)task, (void)order;
    const struct config_keeper *keeper = context;
    keeper_finish(keeper->service);
}

/* A folder that cannot be made is left out, and saving then says what is wrong. */
static void config_keeper_add_folder_of(struct strings *folders, const char *file)
{
    AUTO_FREE char *folder = view_copy((struct view){file, size_max((size_t)(strrchr(file, '/') - file), 1)});
    struct error err;
    if (folder_create(folder, &err))
        strings_add(folders, folder);
}

void config_keeper_run(struct loop *loop, const char *path)
{
    static const struct service_entry entries[] = {
        {"theme", config_keeper_save_theme, false},    {"host", config_keeper_save_host, false},
        {"setup", config_keeper_save_endpoint, false}, {"server", config_keeper_save_server, false},
        {"finish", config_keeper_finish, false},       {0},
    };
    /* The file is replaced by a rename, which needs the folder of what it may be a link to. */
    AUTO_FREE char *target = realpath(path, NULL);
    AUTO_STRINGS struct strings writable = {0};
    config_keeper_add_folder_of(&writable, target ? target : path);
    struct config_keeper keeper = {.path = path};
    keeper.service = keeper_open(loop, NULL, &writable, &(struct service_setup){entries, &keeper, NULL});
    while (service_is_open(keeper.service))
        loop_turn(loop);
}
