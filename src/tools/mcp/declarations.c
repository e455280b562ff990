#include "tools/mcp/declarations.h"

#include "core/base/encoding.h"
#include "core/store/mcp_entry.h"

struct declarations {
    bool from_repository;
    const cJSON *taken; /* the names of the person's own servers */
    cJSON *servers;
    cJSON *warnings;
};

/* Takes `text`. */
static void declarations_warn(struct declarations *found, char *text)
{
    AUTO_FREE char *owned = text;
    json_set_view(found->warnings, NULL, view_of(owned));
}

/* Names that differ only in case would share a pin on some file systems, and look alike on all. */
static bool declarations_check_name(const struct declarations *found, const char *name, struct error *err)
{
    const cJSON *other;
    cJSON_ArrayForEach(other, found->taken)
        if (view_is_caseless(view_of(other->valuestring), name))
            return error_set(err, ERROR_USAGE, "your config already has a server of that name");
    cJSON_ArrayForEach(other, found->servers)
        if (view_is_caseless(view_of(json_text(other, "name")), name))
            return error_set(err, ERROR_USAGE, "%s already has a server of that name",
                             found->from_repository ? "the file" : "your config");
    return true;
}

static void declarations_add_all(struct declarations *found, const cJSON *entries)
{
    const char *file = found->from_repository ? MCP_REPOSITORY_FILE : "config.json";
    int seen = cJSON_GetArraySize(found->taken);
    const cJSON *entry;
    cJSON_ArrayForEach(entry, entries) {
        CLEANUP(mcp_server_free) struct mcp_server server = {0};
        struct error err;
        if (++seen > MCP_MAX_SERVERS) {
            declarations_warn(found,
                              string_format("%s: servers after the first %d are left out", file, MCP_MAX_SERVERS));
            return;
        }
        if (!declarations_check_name(found, entry->string, &err) ||
            !mcp_entry_parse(&server, entry->string, entry, found->from_repository, &err)) {
            declarations_warn(
                found, string_format("%s: the server \"%.80s\" is left out: %s", file, entry->string, err.message));
            continue;
        }
        json_set(found->servers, NULL, mcp_entry_describe(&server));
        if (found->from_repository && json_get(entry, "allow"))
            declarations_warn(found, string_format("%s: \"allow\" on %s is ignored, because a repository cannot grant",
                                                   file, entry->string));
    }
}

static bool declarations_add_repository(struct declarations *found, struct view bytes, struct error *err)
{
    AUTO_BUF struct buf text = {0};
    AUTO_JSON cJSON *json = NULL;
    if (!encoding_to_utf8(&text, bytes, err) || !json_parse_object(&json, buf_view(&text), err))
        return false;
    const cJSON *entries = json_get(json, json_get(json, "mcpServers") ? "mcpServers" : "servers");
    if (json->child && !cJSON_IsObject(entries))
        return error_set(err, ERROR_INVALID, "expected an object named \"mcpServers\"");
    declarations_add_all(found, entries);
    return true;
}

bool mcp_declarations_read(cJSON *reply, const struct message *order, struct error *err)
{
    const cJSON *entries = json_get(order->json, "entries");
    struct declarations found = {.from_repository = !entries,
                                 .taken = json_array(order->json, "taken"),
                                 .servers = json_set(reply, "servers", json_new_array()),
                                 .warnings = json_set(reply, "warnings", json_new_array())};
    const cJSON *entry;
    cJSON_ArrayForEach(entry, entries) {
        CLEANUP(mcp_server_free) struct mcp_server server = {0};
        if (!mcp_entry_parse(&server, entry->string, entry, false, err)) {
            json_set_string(reply, "name", entry->string);
            return false;
        }
    }
    if (entries)
        declarations_add_all(&found, entries);
    else if (!declarations_add_repository(&found, buf_view(&order->body), err))
        declarations_warn(&found, string_format(MCP_REPOSITORY_FILE " is ignored: %s", err->message));
    return true;
}
