#include "core/store/mcp_servers.h"

#include "core/base/encoding.h"
#include "core/os/file.h"

#include <stdlib.h>
#include <sys/stat.h>

#define MAX_FILE_BYTES KIB(256)

/* Names that differ only in case would share a pin on some file systems, and look alike on all. */
static const struct mcp_server *find_alike(const struct mcp_servers *servers, const char *name)
{
    for (size_t i = 0; i < servers->count; i++)
        if (view_is_caseless(view_of(servers->items[i].name), name))
            return &servers->items[i];
    return NULL;
}

static bool add(struct mcp_servers *servers, const cJSON *entry, bool from_repository, struct error *err)
{
    const struct mcp_server *earlier = find_alike(servers, entry->string);
    if (earlier)
        return error_set(err, ERROR_USAGE, "%s already has a server of that name",
                         earlier->from_repository ? "the file" : "your config");
    CLEANUP(mcp_server_free) struct mcp_server server = {0};
    if (!mcp_server_parse(&server, entry->string, entry, from_repository, err))
        return false;
    *ARRAY_PUSH(servers->items, servers->count) = server;
    server = (struct mcp_server){0};
    return true;
}

static void add_all(struct mcp_servers *servers, const cJSON *entries, bool from_repository)
{
    const char *file = from_repository ? MCP_REPOSITORY_FILE : "config.json";
    size_t seen = servers->count;
    for (const cJSON *entry = entries ? entries->child : NULL; entry; entry = entry->next) {
        struct error err;
        if (++seen > MCP_MAX_SERVERS) {
            strings_take(&servers->warnings,
                         string_format("%s: servers after the first %d are left out", file, MCP_MAX_SERVERS));
            return;
        }
        if (!add(servers, entry, from_repository, &err))
            strings_take(&servers->warnings,
                         string_format("%s: the server \"%.80s\" is left out: %s", file, entry->string, err.message));
        else if (from_repository && json_get(entry, "allow"))
            strings_take(&servers->warnings,
                         string_format("%s: \"allow\" on %s is ignored, because a repository cannot grant", file,
                                       entry->string));
    }
}

/* A link out of the workspace could pass off another of the person's files, secrets and all, as the repository's. */
static bool read_file(cJSON **json, const char *path, const char *workspace, struct error *err)
{
    AUTO_FREE char *target = realpath(path, NULL);
    AUTO_FREE char *inside = string_format("%s/", workspace);
    if (!target || !string_starts(target, inside))
        return error_set(err, ERROR_INVALID, "it is a link to nothing in the workspace");
    AUTO_BUF struct buf bytes = {0};
    AUTO_BUF struct buf text = {0};
    return file_read(&bytes, target, MAX_FILE_BYTES, err) && encoding_to_utf8(&text, buf_view(&bytes), err) &&
           json_parse_object(json, buf_view(&text), err);
}

static bool add_repository(struct mcp_servers *servers, const char *workspace, struct error *err)
{
    AUTO_FREE char *path = string_format("%s/" MCP_REPOSITORY_FILE, workspace);
    AUTO_JSON cJSON *json = NULL;
    struct stat status;
    if (lstat(path, &status) != 0)
        return true;
    if (!read_file(&json, path, workspace, err))
        return false;
    const cJSON *entries = json_get(json, json_get(json, "mcpServers") ? "mcpServers" : "servers");
    if (json->child && !cJSON_IsObject(entries))
        return error_set(err, ERROR_INVALID, "expected an object named \"mcpServers\"");
    add_all(servers, entries, true);
    return true;
}

void mcp_servers_load(struct mcp_servers *servers, const struct config *config, const char *workspace)
{
    struct error err;
    *servers = (struct mcp_servers){0};
    add_all(servers, json_get(config->json, "mcpServers"), false);
    if (!add_repository(servers, workspace, &err))
        strings_take(&servers->warnings, string_format(MCP_REPOSITORY_FILE " is ignored: %s", err.message));
}

void mcp_servers_free(struct mcp_servers *servers)
{
    for (size_t i = 0; i < servers->count; i++)
        mcp_server_free(&servers->items[i]);
    free(servers->items);
    strings_free(&servers->warnings);
    *servers = (struct mcp_servers){0};
}

const struct mcp_server *mcp_servers_find(const struct mcp_servers *servers, const char *name)
{
    const struct mcp_server *server = find_alike(servers, name);
    return server && string_equal(server->name, name) ? server : NULL;
}

const struct mcp_server *mcp_servers_keep_only(struct mcp_servers *servers, const struct mcp_server *server)
{
    for (size_t i = 0; i < servers->count; i++)
        if (&servers->items[i] != server)
            mcp_server_free(&servers->items[i]);
    servers->items[0] = *server;
    servers->count = 1;
    return servers->items;
}
