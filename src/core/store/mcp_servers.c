#include "core/store/mcp_servers.h"

#include <stdlib.h>
#include <string.h>

/* A tool is called mcp__SERVER__TOOL, so these rules keep one server from spelling another's tool. */
bool mcp_server_check_name(const char *name, struct error *err)
{
    struct view text = view_of(name);
    return (text.len && text.len <= MCP_MAX_NAME && !name[strspn(name, MCP_LETTERS_AND_DIGITS "-_")] &&
            !strstr(name, "__") && !view_ends(text, "_") && !view_starts(text, "-")) ||
           error_set(err, ERROR_USAGE,
                     "a server's name is up to %d letters, digits, - and _, with no - first, no _ last and no __",
                     MCP_MAX_NAME);
}

void mcp_server_free(struct mcp_server *server)
{
    free(server->name);
    free(server->url);
    free(server->folder);
    strings_wipe(&server->headers);
    strings_wipe(&server->arguments);
    strings_wipe(&server->variables);
    strings_free(&server->hosts);
    strings_free(&server->allow);
    *server = (struct mcp_server){0};
}

bool mcp_servers_add(struct mcp_servers *servers, const cJSON *json, bool from_repository)
{
    const char *name = json_text(json, "name");
    for (size_t i = 0; i < servers->count; i++)
        if (view_is_caseless(view_of(servers->items[i].name), name))
            return false;
    if (servers->count == MCP_MAX_SERVERS || !mcp_server_check_name(name, NULL))
        return false;
    struct mcp_server *server = ARRAY_PUSH(servers->items, servers->count);
    *server = (struct mcp_server){.name = string_copy(name),
                                  .from_repository = from_repository,
                                  .disabled = json_true(json, "disabled"),
                                  .url = string_copy(json_string(json, "url")),
                                  .folder = string_copy(json_string(json, "folder")),
                                  .timeout_s = json_integer(json, "timeout_s", 0)};
    if (!from_repository)
        json_strings(&server->allow, json, "allow");
    if (server->url) {
        json_strings(&server->headers, json, "headers");
        return true;
    }
    server->writes = json_true(json, "writes");
    json_strings(&server->arguments, json, "arguments");
    json_strings(&server->variables, json, "variables");
    json_strings(&server->hosts, json, "hosts");
    return server->arguments.count > 0;
}

void mcp_servers_free(struct mcp_servers *servers)
{
    for (size_t i = 0; i < servers->count; i++)
        mcp_server_free(&servers->items[i]);
    free(servers->items);
    strings_free(&servers->warnings);
    *servers = (struct mcp_servers){0};
}
