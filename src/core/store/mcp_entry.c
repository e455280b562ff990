#include "core/store/mcp_entry.h"

#include "core/proto/names.h"
#include "core/proto/url.h"
#include "core/store/mcp_expand.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_TIMEOUT_S = 3600 };
enum transport { EITHER, STDIO, REMOTE };

typedef bool key_reader(struct mcp_server *server, const cJSON *value, struct error *err);

static bool entry_check_text(const cJSON *value, struct error *err)
{
    if (!cJSON_IsString(value))
        return error_set(err, ERROR_USAGE, "expected a string in double quotes");
    struct view rest = view_of(value->valuestring);
    for (struct mcp_reference reference; mcp_reference_next(&reference, &rest);)
        if (!reference.name.len)
            return error_set(err, ERROR_USAGE, "write a variable as ${NAME} or ${NAME:-default}");
    return true;
}

static bool entry_read_text(char **slot, const cJSON *value, struct error *err)
{
    if (!entry_check_text(value, err))
        return false;
    if (*slot || !*value->valuestring)
        return error_set(err, ERROR_USAGE, *slot ? "it is given twice" : "the string is empty");
    *slot = string_copy(value->valuestring);
    return true;
}

static bool entry_read_list(struct strings *list, const cJSON *value, struct error *err)
{
    if (!cJSON_IsArray(value))
        return error_set(err, ERROR_USAGE, "expected a list of strings");
    for (const cJSON *item = value->child; item; item = item->next) {
        if (!entry_check_text(item, err))
            return false;
        strings_add(list, item->valuestring);
    }
    return true;
}

static bool entry_read_pairs(struct strings *list, const cJSON *value, const char *alphabet, const char *separator,
                             struct error *err)
{
    if (!cJSON_IsObject(value))
        return error_set(err, ERROR_USAGE, "expected an object of names and values");
    for (const cJSON *item = value->child; item; item = item->next) {
        if (!*item->string || item->string[strspn(item->string, alphabet)])
            return error_set(err, ERROR_USAGE, "\"%.80s\" cannot be a name here", item->string);
        AUTO_BUF struct buf text = {0};
        if (cJSON_IsNumber(item) || cJSON_IsBool(item))
            json_write(&text, item);
        else if (entry_check_text(item, err))
            buf_append_string(&text, item->valuestring);
        else
            return error_prefix(err, "%s", item->string);
        strings_take(list, string_format("%s%s%s", item->string, separator, buf_string(&text)));
    }
    strings_sort(list);
    return true;
}

static bool entry_read_command(struct mcp_server *server, const cJSON *value, struct error *err)
{
    char *command = NULL;
    if (!entry_read_text(&command, value, err))
        return false;
    strings_take(&server->arguments, command);
    return true;
}

static bool entry_read_arguments(struct mcp_server *server, const cJSON *value, struct error *err)
{
    return entry_read_list(&server->arguments, value, err);
}

static bool entry_read_variables(struct mcp_server *server, const cJSON *value, struct error *err)
{
    return entry_read_pairs(&server->variables, value, MCP_LETTERS_AND_DIGITS "_", "=", err);
}

static bool entry_read_headers(struct mcp_server *server, const cJSON *value, struct error *err)
{
    return entry_read_pairs(&server->headers, value, MCP_LETTERS_AND_DIGITS "-_", ": ", err);
}

static bool entry_read_folder(struct mcp_server *server, const cJSON *value, struct error *err)
{
    return entry_read_text(&server->folder, value, err);
}

static bool entry_read_url(struct mcp_server *server, const cJSON *value, struct error *err)
{
    AUTO_URL struct url url = {0};
    return entry_read_text(&server->url, value, err) &&
           (strstr(server->url, "${") || url_parse(&url, view_of(server->url), err));
}

static bool entry_read_hosts(struct mcp_server *server, const cJSON *value, struct error *err)
{
    if (!entry_read_list(&server->hosts, value, err))
        return false;
    struct host host;
    for (size_t i = 0; i < server->hosts.count; i++)
        if (!host_parse(&host, view_of(server->hosts.items[i]), err))
            return error_prefix(err, "expected HOST or HOST:PORT, with no scheme or path");
    strings_sort(&server->hosts);
    return true;
}

static bool entry_read_access(struct mcp_server *server, const cJSON *value, struct error *err)
{
    const char *access = cJSON_GetStringValue(value);
    server->writes = string_equal(access, "write");
    return server->writes || string_equal(access, "read") ||
           error_set(err, ERROR_USAGE, "expected \"read\" or \"write\"");
}

static bool entry_read_allow(struct mcp_server *server, const cJSON *value, struct error *err)
{
    return server->from_repository || entry_read_list(&server->allow, value, err);
}

/* Some clients count in milliseconds, and their values lie above our range. */
static bool entry_read_timeout(struct mcp_server *server, const cJSON *value, struct error *err)
{
    double given = cJSON_IsNumber(value) ? value->valuedouble : 0;
    double seconds = given > (double)MAX_TIMEOUT_S ? given / 1000 : given;
    if (seconds < 1 || seconds > (double)MAX_TIMEOUT_S)
        return error_set(err, ERROR_USAGE, "expected a number of seconds from 1 to %d", MAX_TIMEOUT_S);
    server->timeout_s = (int64_t)seconds;
    return true;
}

static bool entry_read_switch(struct mcp_server *server, const cJSON *value, struct error *err)
{
    server->disabled = server->disabled || (cJSON_IsTrue(value) != 0) == string_equal(value->string, "disabled");
    return cJSON_IsBool(value) || error_set(err, ERROR_USAGE, "expected true or false");
}

static bool entry_read_type(struct mcp_server *server, const cJSON *value, struct error *err)
{
    static const char *const remote[] = {"http", "streamable-http", "streamableHttp", "streamable_http", NULL};
    const char *type = cJSON_IsString(value) ? value->valuestring : "";
    if (string_equal(type, "sse"))
        return error_set(err, ERROR_USAGE,
                         "the old SSE transport is not supported; use \"http\" with the server's Streamable HTTP URL, "
                         "which often ends in /mcp");
    if (server->url)
        return name_index(remote, type) >= 0 || error_set(err, ERROR_USAGE, "expected \"http\" beside a url");
    return string_equal(type, "stdio") || error_set(err, ERROR_USAGE, "expected \"stdio\" beside a command");
}

/* Read in this order. One without a reader means something to another client, and grants nothing here. */
static const struct key {
    const char *name;
    enum transport transport;
    key_reader *read;
} keys[] = {
    {"command", STDIO, entry_read_command},
    {"args", STDIO, entry_read_arguments},
    {"env", STDIO, entry_read_variables},
    {"cwd", STDIO, entry_read_folder},
    {"hosts", STDIO, entry_read_hosts},
    {"workspace", STDIO, entry_read_access},
    {"url", REMOTE, entry_read_url},
    {"httpUrl", REMOTE, entry_read_url},
    {"serverUrl", REMOTE, entry_read_url},
    {"headers", REMOTE, entry_read_headers},
    {"type", EITHER, entry_read_type},
    {"allow", EITHER, entry_read_allow},
    {"timeout", EITHER, entry_read_timeout},
    {"disabled", EITHER, entry_read_switch},
    {"enabled", EITHER, entry_read_switch},
    {"description", EITHER, NULL},
    {"autoApprove", EITHER, NULL},
    {"alwaysAllow", EITHER, NULL},
    {"trust", EITHER, NULL},
};

static bool entry_check_known(const char *name, struct error *err)
{
    AUTO_BUF struct buf known = {0};
    for (const struct key *key = keys; key < keys + COUNT_OF(keys); key++) {
        if (string_equal(key->name, name))
            return true;
        if (key->read)
            buf_format(&known, "%s%s", known.len ? ", " : "", key->name);
    }
    return error_set(err, ERROR_USAGE, "unknown key \"%.80s\"; the keys here are %s", name, buf_string(&known));
}

static bool entry_is_empty(const cJSON *value)
{
    return !value || cJSON_IsNull(value) || ((cJSON_IsObject(value) || cJSON_IsArray(value)) && !value->child);
}

bool mcp_entry_parse(struct mcp_server *server, const char *name, const cJSON *entry, bool from_repository,
                     struct error *err)
{
    *server = (struct mcp_server){
        .name = string_copy(name), .from_repository = from_repository, .timeout_s = MCP_DEFAULT_TIMEOUT_S};
    if (!mcp_server_check_name(name, err))
        return false;
    if (!cJSON_IsObject(entry))
        return error_set(err, ERROR_USAGE, "expected an object");
    /* A repository's file is shared with other clients, whose own keys are no mistake. */
    for (const cJSON *member = entry->child; member && !from_repository; member = member->next)
        if (!entry_check_known(member->string, err))
            return false;
    bool remote = json_get(entry, "url") || json_get(entry, "httpUrl") || json_get(entry, "serverUrl");
    if (remote == (json_get(entry, "command") != NULL))
        return error_set(err, ERROR_USAGE, "give either a command or a url");
    for (const struct key *key = keys; key < keys + COUNT_OF(keys); key++) {
        const cJSON *value = json_get(entry, key->name);
        bool required = key->read == entry_read_command || key->read == entry_read_url;
        if (!key->read || !value || (entry_is_empty(value) && !required))
            continue;
        if (key->transport == (remote ? STDIO : REMOTE))
            return error_set(err, ERROR_USAGE, "%s has no meaning beside a %s", key->name, remote ? "url" : "command");
        if (!key->read(server, value, err))
            return error_prefix(err, "%s", key->name);
    }
    return true;
}

cJSON *mcp_entry_describe(const struct mcp_server *server)
{
    cJSON *json = json_new_object();
    json_set_string(json, "name", server->name);
    json_set_bool(json, "disabled", server->disabled);
    json_set_string(json, "url", server->url);
    json_set_strings(json, "headers", &server->headers);
    json_set_strings(json, "arguments", &server->arguments);
    json_set_strings(json, "variables", &server->variables);
    json_set_string(json, "folder", server->folder);
    json_set_strings(json, "hosts", &server->hosts);
    json_set_bool(json, "writes", server->writes);
    json_set_strings(json, "allow", &server->allow);
    json_set_integer(json, "timeout_s", server->timeout_s);
    return json;
}
