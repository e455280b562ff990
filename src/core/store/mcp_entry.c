/* One member of `mcpServers`, in the spellings that other clients have made common. */
#include "core/proto/names.h"
#include "core/proto/url.h"
#include "core/store/mcp_expand.h"

#include <stdlib.h>
#include <string.h>

#define LETTERS_AND_DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

enum { MAX_TIMEOUT_S = 3600 };
enum transport { EITHER, STDIO, REMOTE };

typedef bool key_reader(struct mcp_server *server, const cJSON *value, struct error *err);

static bool check_text(const cJSON *value, struct error *err)
{
    if (!cJSON_IsString(value))
        return error_set(err, ERROR_USAGE, "expected a string in double quotes");
    return mcp_references_check(value->valuestring, err);
}

static bool read_text(char **slot, const cJSON *value, struct error *err)
{
    if (!check_text(value, err))
        return false;
    if (*slot || !*value->valuestring)
        return error_set(err, ERROR_USAGE, *slot ? "it is given twice" : "the string is empty");
    *slot = string_copy(value->valuestring);
    return true;
}

static bool read_list(struct strings *list, const cJSON *value, struct error *err)
{
    if (!cJSON_IsArray(value))
        return error_set(err, ERROR_USAGE, "expected a list of strings");
    for (const cJSON *item = value->child; item; item = item->next) {
        if (!check_text(item, err))
            return false;
        strings_add(list, item->valuestring);
    }
    return true;
}

static bool read_pairs(struct strings *list, const cJSON *value, const char *alphabet, const char *separator,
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
        else if (check_text(item, err))
            buf_append_string(&text, item->valuestring);
        else
            return error_prefix(err, "%s", item->string);
        strings_take(list, string_format("%s%s%s", item->string, separator, buf_string(&text)));
    }
    strings_sort(list);
    return true;
}

static bool read_command(struct mcp_server *server, const cJSON *value, struct error *err)
{
    char *command = NULL;
    if (!read_text(&command, value, err))
        return false;
    strings_take(&server->arguments, command);
    return true;
}

static bool read_arguments(struct mcp_server *server, const cJSON *value, struct error *err)
{
    return read_list(&server->arguments, value, err);
}

static bool read_variables(struct mcp_server *server, const cJSON *value, struct error *err)
{
    return read_pairs(&server->variables, value, LETTERS_AND_DIGITS "_", "=", err);
}

static bool read_headers(struct mcp_server *server, const cJSON *value, struct error *err)
{
    return read_pairs(&server->headers, value, LETTERS_AND_DIGITS "-_", ": ", err);
}

static bool read_folder(struct mcp_server *server, const cJSON *value, struct error *err)
{
    return read_text(&server->folder, value, err);
}

static bool read_url(struct mcp_server *server, const cJSON *value, struct error *err)
{
    AUTO_URL struct url url = {0};
    return read_text(&server->url, value, err) &&
           (strstr(server->url, "${") || url_parse(&url, view_of(server->url), err));
}

static bool read_hosts(struct mcp_server *server, const cJSON *value, struct error *err)
{
    if (!read_list(&server->hosts, value, err))
        return false;
    struct host host;
    for (size_t i = 0; i < server->hosts.count; i++)
        if (!host_parse(&host, view_of(server->hosts.items[i]), err))
            return error_prefix(err, "expected HOST or HOST:PORT, with no scheme or path");
    strings_sort(&server->hosts);
    return true;
}

static bool read_access(struct mcp_server *server, const cJSON *value, struct error *err)
{
    const char *access = cJSON_GetStringValue(value);
    server->writes = string_equal(access, "write");
    return server->writes || string_equal(access, "read") ||
           error_set(err, ERROR_USAGE, "expected \"read\" or \"write\"");
}

static bool read_allow(struct mcp_server *server, const cJSON *value, struct error *err)
{
    return server->from_repository || read_list(&server->allow, value, err);
}

/* Some clients count in milliseconds, and their values lie above our range. */
static bool read_timeout(struct mcp_server *server, const cJSON *value, struct error *err)
{
    double given = cJSON_IsNumber(value) ? value->valuedouble : 0;
    double seconds = given > (double)MAX_TIMEOUT_S ? given / 1000 : given;
    if (seconds < 1 || seconds > (double)MAX_TIMEOUT_S)
        return error_set(err, ERROR_USAGE, "expected a number of seconds from 1 to %d", MAX_TIMEOUT_S);
    server->timeout_s = (int64_t)seconds;
    return true;
}

static bool read_switch(struct mcp_server *server, const cJSON *value, struct error *err)
{
    server->disabled = server->disabled || (cJSON_IsTrue(value) != 0) == string_equal(value->string, "disabled");
    return cJSON_IsBool(value) || error_set(err, ERROR_USAGE, "expected true or false");
}

static bool read_type(struct mcp_server *server, const cJSON *value, struct error *err)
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
    {"command", STDIO, read_command},  {"args", STDIO, read_arguments},   {"env", STDIO, read_variables},
    {"cwd", STDIO, read_folder},       {"hosts", STDIO, read_hosts},      {"workspace", STDIO, read_access},
    {"url", REMOTE, read_url},         {"httpUrl", REMOTE, read_url},     {"serverUrl", REMOTE, read_url},
    {"headers", REMOTE, read_headers}, {"type", EITHER, read_type},       {"allow", EITHER, read_allow},
    {"timeout", EITHER, read_timeout}, {"disabled", EITHER, read_switch}, {"enabled", EITHER, read_switch},
    {"description", EITHER, NULL},     {"autoApprove", EITHER, NULL},     {"alwaysAllow", EITHER, NULL},
    {"trust", EITHER, NULL},
};

static bool check_known(const char *name, struct error *err)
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

/* A tool is called mcp__SERVER__TOOL, so these rules keep one server from spelling another's tool. */
static bool check_name(const char *name, struct error *err)
{
    struct view text = view_of(name);
    return (text.len && text.len <= MCP_MAX_NAME && !name[strspn(name, LETTERS_AND_DIGITS "-_")] &&
            !strstr(name, "__") && !view_ends(text, "_") && !view_starts(text, "-")) ||
           error_set(err, ERROR_USAGE,
                     "a server's name is up to %d letters, digits, - and _, with no - first, no _ last and no __",
                     MCP_MAX_NAME);
}

static bool is_empty(const cJSON *value)
{
    return !value || cJSON_IsNull(value) || ((cJSON_IsObject(value) || cJSON_IsArray(value)) && !value->child);
}

bool mcp_server_parse(struct mcp_server *server, const char *name, const cJSON *entry, bool from_repository,
                      struct error *err)
{
    *server = (struct mcp_server){
        .name = string_copy(name), .from_repository = from_repository, .timeout_s = MCP_DEFAULT_TIMEOUT_S};
    if (!check_name(name, err))
        return false;
    if (!cJSON_IsObject(entry))
        return error_set(err, ERROR_USAGE, "expected an object");
    /* A repository's file is shared with other clients, whose own keys are no mistake. */
    for (const cJSON *member = entry->child; member && !from_repository; member = member->next)
        if (!check_known(member->string, err))
            return false;
    bool remote = json_get(entry, "url") || json_get(entry, "httpUrl") || json_get(entry, "serverUrl");
    if (remote == (json_get(entry, "command") != NULL))
        return error_set(err, ERROR_USAGE, "give either a command or a url");
    for (const struct key *key = keys; key < keys + COUNT_OF(keys); key++) {
        const cJSON *value = json_get(entry, key->name);
        bool required = key->read == read_command || key->read == read_url;
        if (!key->read || !value || (is_empty(value) && !required))
            continue;
        if (key->transport == (remote ? STDIO : REMOTE))
            return error_set(err, ERROR_USAGE, "%s has no meaning beside a %s", key->name, remote ? "url" : "command");
        if (!key->read(server, value, err))
            return error_prefix(err, "%s", key->name);
    }
    return true;
}

static void wipe_all(struct strings *list)
{
    for (size_t i = 0; i < list->count; i++)
        memory_wipe(list->items[i], strlen(list->items[i]));
    strings_free(list);
}

void mcp_server_free(struct mcp_server *server)
{
    free(server->name);
    free(server->url);
    free(server->folder);
    wipe_all(&server->headers);
    wipe_all(&server->arguments);
    wipe_all(&server->variables);
    strings_free(&server->hosts);
    strings_free(&server->allow);
    *server = (struct mcp_server){0};
}
