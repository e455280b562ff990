#include "core/store/mcp_declared.h"

#include "core/os/child.h"
#include "core/os/file.h"
#include "core/store/config_file.h"

#include <stdlib.h>
#include <sys/stat.h>

enum { READ_MS = 30000 };
#define MAX_FILE_BYTES KIB(256)

/* Gives one order to a new process. */
static bool declared_ask(struct message *reply, const struct query *query, cJSON *order, struct view body,
                         struct error *err)
{
    AUTO_STRINGS struct strings arguments = {0};
    strings_add(&arguments, "declare");
    struct child child;
    if (!child_spawn(&child, query->store->folders.helpers, "holdfast-mcp", &arguments, NULL, err))
        return false;
    struct channel channel = {.fd = child.fd};
    json_set_integer(order, "order", 1);
    bool answered = channel_receive(&channel, reply, READ_MS) == ARRIVAL_MESSAGE;
    if (answered && json_true(reply->json, "confined"))
        answered = channel_send(&channel, order, body) && channel_receive(&channel, reply, READ_MS) == ARRIVAL_MESSAGE;
    channel_free(&channel);
    child_end(&child);
    if (!answered)
        return error_set(err, ERROR_FAILED, "the MCP process ended before it had read the list of servers");
    return json_true(reply->json, "ok") || message_get_error(reply->json, err);
}

static bool declared_take(struct mcp_servers *servers, const cJSON *reply, bool from_repository, struct error *err)
{
    size_t before = servers->count;
    const cJSON *list = json_array(reply, "servers");
    const cJSON *server;
    cJSON_ArrayForEach(server, list) {
        if (mcp_servers_add(servers, server, from_repository))
            continue;
        while (servers->count > before)
            mcp_server_free(&servers->items[--servers->count]);
        return error_set(err, ERROR_FAILED, "the MCP process broke the protocol");
    }
    json_strings(&servers->warnings, reply, "warnings");
    return true;
}

static bool declared_add_own(struct mcp_servers *servers, const struct query *query, struct error *err)
{
    const cJSON *entries = json_get(query->config.json, "mcpServers");
    if (!entries || !entries->child)
        return true;
    AUTO_JSON cJSON *order = message_new("declare");
    AUTO_MESSAGE struct message reply = {0};
    json_set(order, "entries", json_copy(entries));
    if (declared_ask(&reply, query, order, VIEW(""), err))
        return declared_take(servers, reply.json, false, err);
    if (json_string(reply.json, "name"))
        config_blame_server(&query->config, json_text(reply.json, "name"), err);
    return false;
}

static bool declared_add_repository(struct mcp_servers *servers, const struct query *query, const char *root,
                                    struct error *err)
{
    AUTO_FREE char *path = string_format("%s/" MCP_REPOSITORY_FILE, root);
    struct stat status;
    if (lstat(path, &status) != 0)
        return true;
    /* A link out of the workspace could pass off another of the person's files, secrets and all, as the repository's.
     */
    AUTO_FREE char *target = realpath(path, NULL);
    if (!target || !path_within(target, root))
        return error_set(err, ERROR_INVALID, "it is a link to nothing in the workspace");
    AUTO_BUF struct buf bytes = {0};
    AUTO_JSON cJSON *order = message_new("declare");
    AUTO_MESSAGE struct message reply = {0};
    cJSON *taken = json_set(order, "taken", json_new_array());
    for (size_t i = 0; i < servers->count; i++)
        json_set_string(taken, NULL, servers->items[i].name);
    return file_read(&bytes, target, MAX_FILE_BYTES, err) &&
           declared_ask(&reply, query, order, buf_view(&bytes), err) && declared_take(servers, reply.json, true, err);
}

bool mcp_declared_load(struct mcp_servers *servers, const struct query *query, const char *root, struct error *err)
{
    struct error cause;
    if (!declared_add_own(servers, query, err))
        return false;
    if (!declared_add_repository(servers, query, root, &cause))
        strings_take(&servers->warnings, string_format(MCP_REPOSITORY_FILE " is ignored: %s", cause.message));
    return true;
}
