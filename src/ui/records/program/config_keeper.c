#include "ui/records/program/config_keeper.h"

#include "core/os/file.h"
#include "ui/records/choices.h"
#include "ui/records/program/keeper.h"

#include <stdlib.h>
#include <string.h>

static void config_keeper_save_theme(void *context, struct task *task, struct message *order)
{
    const char *path = context;
    const char *name = json_text(order->json, "name");
    struct error err;
    if (choices_save_theme(path, name, &err))
        keeper_reply(task, NULL, "info", "the theme %s is saved in %s", name, path);
    else
        keeper_reply(task, NULL, "warning", "the theme lasts only for this run: %s", err.message);
}

static void config_keeper_save_host(void *context, struct task *task, struct message *order)
{
    const char *path = context;
    AUTO_STRINGS struct strings hosts = {0};
    struct error err;
    if (!choices_save_host(&hosts, path, buf_string(&order->body), &err)) {
        task_reply(task, &err, NULL, VIEW(""));
        return;
    }
    cJSON *fields = json_new_object();
    json_set_strings(fields, "hosts", &hosts);
    keeper_reply(task, fields, "info", "Saved %s to \"hosts\" in %s", buf_string(&order->body), path);
}

static void config_keeper_save_endpoint(void *path, struct task *task, struct message *order)
{
    const cJSON *choice = order->json;
    struct error err;
    if (choices_save_endpoint(path, json_string(choice, "provider"), json_string(choice, "base_url"),
                              json_text(choice, "model"), &err))
        task_reply(task, NULL, NULL, VIEW(""));
    else
        keeper_reply(task, NULL, "warning", "This choice holds for this run only: %s", err.message);
}

static void config_keeper_save_server(void *path, struct task *task, struct message *order)
{
    struct error err;
    bool saved = choices_save_server(path, json_text(order->json, "name"), json_get(order->json, "entry"), &err);
    task_reply(task, saved ? NULL : &err, NULL, VIEW(""));
}

/* A folder that cannot be made is left out, and saving then says what is wrong. */
static void config_keeper_add_folder_of(struct strings *folders, const char *file)
{
    AUTO_FREE char *folder = view_copy((struct view){file, size_max((size_t)(strrchr(file, '/') - file), 1)});
    struct error err;
    if (folder_create(folder, &err))
        strings_add(folders, folder);
}

void config_keeper_run(struct loop *loop, char *path)
{
    static const struct service_entry entries[] = {
        {"theme", config_keeper_save_theme, false},    {"host", config_keeper_save_host, false},
        {"setup", config_keeper_save_endpoint, false}, {"server", config_keeper_save_server, false},
        {"finish", keeper_serve_finish, false},        {0},
    };
    /* The file is replaced by a rename, which needs the folder of what it may be a link to. */
    AUTO_FREE char *target = realpath(path, NULL);
    AUTO_STRINGS struct strings writable = {0};
    config_keeper_add_folder_of(&writable, target ? target : path);
    const struct service *service = keeper_open(loop, NULL, &writable, &(struct service_setup){entries, path, NULL});
    while (service_is_open(service))
        loop_turn(loop);
}
