#include "core/store/openings.h"

#include "core/proto/url.h"
#include "core/store/proxy_variables.h"

#include <string.h>

/* All that an opening has but its value. The words are recorded in `run_start`. */
struct opening {
    const char *boundary;
    const char *key;
    const char *source;
    const char *effect;
    bool blocked; /* by policy, which no opening beats */
};

static void openings_add(cJSON *list, struct opening opening, struct view value)
{
    cJSON *item = json_set(list, NULL, json_new_object());
    json_set_string(item, "boundary", opening.boundary);
    json_set_string(item, "key", opening.key);
    json_set_view(item, "value", value);
    json_set_string(item, "source", opening.source);
    json_set_string(item, "effect", opening.effect);
    if (opening.blocked)
        json_set_bool(item, "blocked", true);
}

static void openings_add_each(cJSON *list, struct opening opening, const struct strings *values)
{
    for (size_t i = 0; i < values->count; i++)
        openings_add(list, opening, view_of(values->items[i]));
}

/* For a key of the config that holds a list of strings or numbers. */
static void openings_add_configured(cJSON *list, struct opening opening, const struct config *config)
{
    const cJSON *item;
    cJSON_ArrayForEach(item, json_array(config->json, opening.key)) {
        AUTO_BUF struct buf number = {0};
        json_write(&number, item);
        openings_add(list, opening, cJSON_IsString(item) ? view_of(item->valuestring) : buf_view(&number));
    }
}

static void openings_add_network(cJSON *list, const struct mcp_facts *facts)
{
    static const char reached[] = "commands, fetches and redirects reach it unasked";
    static const char published[] = "programs on this machine reach that port of the sandbox";
    bool blocked = json_integer(facts->json, "network", NETWORK_ON) != NETWORK_ON;
    /* To `mcp add`, that list is the new server's hosts. */
    if (facts->query->store->options->command != COMMAND_MCP_ADD)
        openings_add_each(list, (struct opening){"shell_network", "--allow-host", "flag", reached, blocked},
                          &facts->query->store->options->hosts);
    openings_add_configured(list, (struct opening){"shell_network", "hosts", "config", reached, blocked},
                            &facts->query->config);
    openings_add_each(list, (struct opening){"shell_network", "--publish", "flag", published, blocked},
                      &facts->query->store->options->published);
    openings_add_configured(list, (struct opening){"shell_network", "publish", "config", published, blocked},
                            &facts->query->config);
}

static void openings_add_route(cJSON *list, const struct mcp_facts *facts)
{
    static const char carries[] = "it carries connections, and the addresses behind their names are not checked";
    static const char trusted[] = "its certificate authorities are trusted";
    const struct upstream upstream = upstream_from_environment();
    const struct {
        const char *key;
        const char *url;
    } proxies[] = {{"proxy for https", upstream.secure}, {"proxy for http", upstream.plain}};
    bool blocked = json_integer(facts->json, "network", NETWORK_ON) == NETWORK_OFF;
    for (size_t i = 0; i < COUNT_OF(proxies); i++) {
        if (!proxies[i].url)
            continue;
        AUTO_BUF struct buf origin = {0};
        upstream_write(&origin, proxies[i].url);
        openings_add(list, (struct opening){"provider_http", proxies[i].key, "environment", carries, blocked},
                     buf_view(&origin));
    }
    const struct authorities named = authorities_from_environment();
    AUTO_STRINGS struct strings authorities = {0};
    if (named.file)
        strings_add(&authorities, named.file);
    if (named.folder)
        strings_add(&authorities, named.folder);
    openings_add_each(list, (struct opening){"provider_http", "authorities", "environment", trusted, blocked},
                      &authorities);
}

static void openings_add_files(cJSON *list, const struct mcp_facts *facts)
{
    const struct config *config = &facts->query->config;
    openings_add_each(list, (struct opening){"shell_files", "readablePaths", "config", "commands read it", false},
                      &config->readable);
    openings_add_each(list, (struct opening){"shell_files", "variables", "config", "commands see its value", false},
                      &config->variables);
    const cJSON *hide = json_array(config->json, "hide");
    struct opening hiding = {"shell_files", "hide", "config", "it is hidden in place of the default list", false};
    openings_add_configured(list, hiding, config);
    hiding.effect = "no file is hidden";
    if (hide && !hide->child)
        openings_add(list, hiding, VIEW("[]"));
}

static void openings_add_writes(cJSON *list, const struct mcp_facts *facts)
{
    static const char direct[] = "commands write to the workspace unreviewed, with no undo";
    bool no_direct = !json_true(facts->json, "permits_direct");
    if (facts->query->config.direct_sandbox)
        openings_add(list, (struct opening){"transactions", "sandbox", "config", direct, no_direct}, VIEW("direct"));
    if (facts->query->config.reduced_sandbox)
        openings_add(list,
                     (struct opening){"shell_files", "sandbox", "config",
                                      "commands run without namespaces, and write to the workspace unreviewed",
                                      !json_true(facts->json, "permits_reduced")},
                     VIEW("reduced"));
}

/* A URL's path and query may hold a token, and so may a host that a variable fills in. */
static void openings_add_remote(cJSON *list, struct opening opening, const char *text)
{
    AUTO_URL struct url url = {0};
    AUTO_BUF struct buf origin = {0};
    if (url_parse(&url, view_of(text), NULL))
        url_write_origin(&origin, &url);
    else
        buf_append_string(&origin, "(from a variable)");
    openings_add(list, opening, buf_view(&origin));
}

static void openings_add_server(cJSON *list, const struct mcp_facts *facts, const struct mcp_server *server)
{
    const char *source = server->from_repository ? MCP_REPOSITORY_FILE : "config";
    AUTO_FREE char *url = string_format("mcpServers.%s.url", server->name);
    AUTO_FREE char *hosts = string_format("mcpServers.%s.hosts", server->name);
    AUTO_FREE char *workspace = string_format("mcpServers.%s.workspace", server->name);
    AUTO_FREE char *variables = string_format("mcpServers.%s.env", server->name);
    AUTO_FREE char *allow = string_format("mcpServers.%s.allow", server->name);
    if (server->url)
        openings_add_remote(list, (struct opening){"mcp", url, source, "calls are sent there", false}, server->url);
    openings_add_each(list,
                      (struct opening){"mcp", hosts, source, "the server reaches it unasked",
                                       json_integer(facts->json, "network", NETWORK_ON) != NETWORK_ON},
                      &server->hosts);
    if (server->writes)
        openings_add(list,
                     (struct opening){"transactions", workspace, source,
                                      "the server writes to the workspace unreviewed",
                                      !json_true(facts->json, "permits_direct")},
                     VIEW("write"));
    for (size_t i = 0; i < server->variables.count; i++)
        openings_add(list, (struct opening){"mcp", variables, source, "the server sees its value", false},
                     (struct view){server->variables.items[i], strcspn(server->variables.items[i], "=")});
    openings_add_each(list, (struct opening){"mcp", allow, source, "that tool is called unasked", false},
                      &server->allow);
}

static void openings_write(struct buf *words, const cJSON *all, const char *boundary)
{
    enum { MAX_NAMED = 12 };
    int count = 0;
    const cJSON *opening;
    cJSON_ArrayForEach(opening, all)
        if (json_is(opening, "boundary", boundary) && !json_true(opening, "blocked") && ++count <= MAX_NAMED)
            buf_format(words, "%s%s %s", count == 1 ? "; but you opened: " : ", ", json_text(opening, "key"),
                       json_text(opening, "value"));
    if (count > MAX_NAMED)
        buf_format(words, " and %d more", count - MAX_NAMED);
}

cJSON *openings_describe(const struct mcp_facts *facts)
{
    cJSON *json = json_new_object();
    cJSON *list = json_set(json, "opened", json_new_array());
    openings_add_route(list, facts);
    openings_add_network(list, facts);
    openings_add_files(list, facts);
    openings_add_writes(list, facts);
    for (size_t i = 0; i < facts->servers.count; i++) {
        AUTO_MCP_SUBJECT struct mcp_subject subject;
        mcp_subject_load(&subject, facts, i);
        if (subject.standing == MCP_APPROVED)
            openings_add_server(list, facts, subject.server);
    }
    if (facts->query->store->options->wait_for_approver)
        openings_add(list,
                     (struct opening){"process_isolation", "--wait-for-approver", "flag",
                                      "any process of this user can answer requests", false},
                     VIEW("on"));
    cJSON *words = json_set(json, "words", json_new_object());
    const cJSON *opening;
    cJSON_ArrayForEach(opening, list) {
        const char *boundary = json_text(opening, "boundary");
        if (json_get(words, boundary))
            continue;
        AUTO_BUF struct buf text = {0};
        openings_write(&text, list, boundary);
        json_set_view(words, boundary, buf_view(&text));
    }
    return json;
}
