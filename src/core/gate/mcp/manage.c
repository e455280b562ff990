#include "core/gate/mcp/manage.h"

#include "core/base/utf8.h"
#include "core/gate/mcp/overview.h"
#include "core/gate/mcp/review.h"
#include "core/gate/state.h"

static const struct mcp_server *find(const struct run *run, const char *name, struct error *err)
{
    const struct mcp_server *server = mcp_servers_find(&run->mcp_servers, name);
    if (server)
        return server;
    AUTO_BUF struct buf known = {0};
    for (size_t i = 0; i < run->mcp_servers.count; i++)
        buf_format(&known, "%s%s", i ? ", " : "the servers are ", run->mcp_servers.items[i].name);
    error_format(err, ERROR_USAGE, "there is no MCP server \"%s\"; %s", name,
                 known.len ? buf_string(&known) : "add one with holdfast mcp add");
    return NULL;
}

static void write_server(struct buf *out, const cJSON *server)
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

static void list(struct buf *out, const struct run *run)
{
    AUTO_JSON cJSON *overview = mcp_overview(run);
    const cJSON *servers = json_array(overview, "servers");
    json_set_integer(overview, "format", 1);
    if (run_options(run)->json) {
        json_write(out, overview);
        return;
    }
    for (const cJSON *server = servers->child; server; server = server->next)
        write_server(out, server);
    if (!servers->child)
        buf_append_string(out, "No MCP server is configured. Add one with holdfast mcp add.");
}

static bool set_pairs(cJSON *entry, const char *key, const struct strings *pairs, char separator, struct error *err)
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

static bool build_entry(cJSON *entry, const struct options *options, struct error *err)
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
    return set_pairs(entry, "env", &options->server_variables, '=', err) &&
           set_pairs(entry, "headers", &options->server_headers, ':', err);
}

static bool record(struct run *run, const struct mcp_server *server, const char *change, struct error *err)
{
    cJSON *event = event_new(EVENT_MCP_PIN);
    json_set_string(event, "name", server->name);
    json_set_string(event, "source", server->from_repository ? "repository" : "user");
    json_set_string(event, "change", change);
    json_set_string(event, "launch", mcp_launch_hash(server).hex);
    return events_record(run_events(run), event, err);
}

static bool add(struct buf *out, struct run *run, const char *name, struct error *err)
{
    AUTO_JSON cJSON *entry = json_new_object();
    CLEANUP(mcp_server_free) struct mcp_server server = {0};
    if (json_get(json_get(run_config(run)->json, "mcpServers"), name))
        return error_set(err, ERROR_USAGE, "your config has a server %s already; remove it first", name);
    if (!build_entry(entry, run_options(run), err) || !mcp_server_parse(&server, name, entry, false, err) ||
        !record(run, &server, "added", err) || !config_save_server(run_config(run), name, entry, err))
        return false;
    buf_format(out, "Added %s to %s. It starts only after: holdfast mcp approve %s", name, run_config(run)->path, name);
    return true;
}

static bool withdraw(struct buf *out, struct run *run, const struct mcp_server *server, struct error *err)
{
    if (!record(run, server, "removed", err) ||
        !mcp_pin_remove(run_folders(run), run->layout->roots[0].path, server, err) ||
        (!server->from_repository && !config_save_server(run_config(run), server->name, NULL, err)))
        return false;
    buf_format(out,
               server->from_repository ? "%s is no longer approved. It is still listed in " MCP_REPOSITORY_FILE "."
                                       : "Removed %s and its pin.",
               server->name);
    return true;
}

static bool serve_command(struct buf *out, struct run *run, struct error *err)
{
    const struct options *options = run_options(run);
    mcp_overview_warn(run);
    if (options->command == COMMAND_MCP_LIST) {
        list(out, run);
        return true;
    }
    const char *name = options->operands.items[0];
    if (options->command == COMMAND_MCP_ADD)
        return add(out, run, name, err);
    if (options->operands.count > 1)
        return error_set(err, ERROR_USAGE, "%s takes one name", options->name);
    const struct mcp_server *server = find(run, name, err);
    if (!server || options->command == COMMAND_MCP_REMOVE)
        return server && withdraw(out, run, server, err);
    mcp_review_begin(run, mcp_servers_keep_only(&run->mcp_servers, server));
    return true;
}

void mcp_manage_serve(struct run *run, const cJSON *op)
{
    struct error err;
    const char *name = json_string(op, "argument");
    if (options_are_about_mcp(run_options(run))) {
        AUTO_BUF struct buf out = {0};
        if (run->mcp_review)
            return;
        if (!serve_command(&out, run, &err)) {
            run_fail(run, &err);
        } else if (out.len) {
            run_set_output(run, buf_string(&out));
            run_end(run, "done", STATUS_DONE, NULL);
        }
        return;
    }
    const struct mcp_server *server = name ? find(run, name, &err) : NULL;
    if (server)
        mcp_review_begin(run, server);
    else if (name)
        events_error(run_events(run), 0, &err);
    else
        mcp_overview_send_menu(run);
}
