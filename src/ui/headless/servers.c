#include "ui/headless/servers.h"

#include "core/base/escape.h"
#include "core/store/mcp_entry.h"
#include "core/store/mcp_pins.h"

static bool servers_set_pairs(cJSON *entry, const char *key, const struct strings *pairs, char separator,
                              struct error *err)
{
    cJSON *object = pairs->count ? json_set(entry, key, json_new_object()) : NULL;
    for (size_t i = 0; i < pairs->count; i++) {
        struct view pair = view_of(pairs->items[i]);
        size_t at = view_find_byte(pair, separator);
        if (at == NOT_FOUND)
            return error_set(err, ERROR_USAGE, "write --env as NAME=VALUE, and --header as 'NAME: VALUE'");
        AUTO_FREE char *name = view_copy(view_slice(pair, 0, at));
        struct view value = view_from(pair, at + 1);
        json_set_view(object, name, separator == ':' ? view_trim(value) : value);
    }
    return true;
}

static bool servers_build_entry(cJSON *entry, const struct options *options, struct error *err)
{
    const struct strings *words = &options->operands;
    if (words->count < 2)
        return error_set(err, ERROR_USAGE, "give a name and then a URL, or a name, -- and a command");
    bool remote = string_starts(words->items[1], "http://") || string_starts(words->items[1], "https://");
    json_set_string(entry, remote ? "url" : "command", words->items[1]);
    if (words->count > 2)
        json_set_strings(entry, "args", &(struct strings){words->items + 2, words->count - 2});
    if (options->hosts.count)
        json_set_strings(entry, "hosts", &options->hosts);
    if (options->server_tools.count)
        json_set_strings(entry, "allow", &options->server_tools);
    json_set_string(entry, "workspace", options->server_access);
    return servers_set_pairs(entry, "env", &options->server_variables, '=', err) &&
           servers_set_pairs(entry, "headers", &options->server_headers, ':', err);
}

bool servers_fill_op(cJSON *op, const struct options *options, struct error *err)
{
    if (options->command != COMMAND_MCP_ADD)
        return options->operands.count <= 1 || error_set(err, ERROR_USAGE, "%s takes one name", options->name);
    CLEANUP(mcp_server_free) struct mcp_server server = {0};
    cJSON *entry = json_set(op, "entry", json_new_object());
    if (!servers_build_entry(entry, options, err) ||
        !mcp_entry_parse(&server, options->operands.items[0], entry, false, err))
        return false;
    json_set_string(op, "launch", mcp_launch_hash(&server).hex);
    return true;
}

static void servers_write_server(struct buf *out, const cJSON *server)
{
    const char *pin = json_string(server, "pin");
    buf_format(out, "%s  %s  (%s, %s)\n  %s\n", json_text(server, "name"), json_text(server, "state"),
               json_text(server, "transport"), json_text(server, "source"), json_text(server, "confinement"));
    if (pin)
        buf_format(out, "  pin %.12s, tools: %lld\n", pin, (long long)json_integer(server, "tools", 0));
    if (!json_string(server, "detail"))
        return;
    buf_append_string(out, "  ");
    utf8_escape(out, view_of(json_text(server, "detail")), ESCAPE_LINE);
    buf_append_byte(out, '\n');
}

static void servers_write_list(struct buf *out, const cJSON *list, bool json)
{
    const cJSON *servers = json_array(list, "servers");
    if (json) {
        AUTO_JSON cJSON *copy = json_copy(list);
        json_set_integer(copy, "format", 1);
        json_write(out, copy);
        return;
    }
    for (const cJSON *server = servers->child; server; server = server->next)
        servers_write_server(out, server);
    if (!servers->child)
        buf_append_string(out, "No MCP server is configured. Add one with holdfast mcp add.");
}

static bool servers_is_from_repository(const cJSON *list, const char *name)
{
    for (const cJSON *server = json_array(list, "servers")->child; server; server = server->next)
        if (json_is(server, "name", name))
            return json_is(server, "source", "repository");
    return false;
}

void servers_write_outcome(struct buf *out, const struct options *options, const cJSON *facts)
{
    const cJSON *list = json_get(facts, "list");
    if (options->command == COMMAND_MCP_LIST) {
        servers_write_list(out, list, options->json);
        return;
    }
    const char *name = options->operands.items[0];
    if (options->command == COMMAND_MCP_ADD)
        buf_format(out, "Added %s to %s. It starts only after: holdfast mcp approve %s", name,
                   json_text(facts, "config"), name);
    else if (servers_is_from_repository(list, name))
        buf_format(out, "%s is no longer approved. It is still listed in " MCP_REPOSITORY_FILE ".", name);
    else
        buf_format(out, "Removed %s and its pin.", name);
}
