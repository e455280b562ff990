#include "core/gate/posture/openings.h"

#include "core/gate/mcp/roster.h"
#include "core/gate/mcp/standing.h"
#include "core/store/proxy_variables.h"

#include <string.h>

/* All that an opening has but its value. The words are recorded in `run_start`, so they are the gate's. */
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

static void openings_add_network(cJSON *list, const struct run *run)
{
    static const char reached[] = "commands, fetches and redirects reach it unasked";
    static const char published[] = "programs on this machine reach that port of the sandbox";
    bool blocked = policy_network(run_policy(run)) != NETWORK_ON;
    /* To `mcp add`, that list is the new server's hosts. */
    if (run_options(run)->command != COMMAND_MCP_ADD)
        openings_add_each(list, (struct opening){"shell_network", "--allow-host", "flag", reached, blocked},
                          &run_options(run)->hosts);
    openings_add_configured(list, (struct opening){"shell_network", "hosts", "config", reached, blocked},
                            run_config(run));
    openings_add_each(list, (struct opening){"shell_network", "--publish", "flag", published, blocked},
                      &run_options(run)->published);
    openings_add_configured(list, (struct opening){"shell_network", "publish", "config", published, blocked},
                            run_config(run));
}

static void openings_add_route(cJSON *list, const struct run *run)
{
    static const char carries[] = "it carries connections, and the addresses behind their names are not checked";
    static const char trusted[] = "its certificate authorities are trusted";
    const struct upstream upstream = upstream_from_environment();
    const struct {
        const char *key;
        const char *url;
    } proxies[] = {{"proxy for https", upstream.secure}, {"proxy for http", upstream.plain}};
    bool blocked = policy_network(run_policy(run)) == NETWORK_OFF;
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

static void openings_add_files(cJSON *list, const struct run *run)
{
    const struct config *config = run_config(run);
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

static void openings_add_writes(cJSON *list, const struct run *run)
{
    static const char direct[] = "commands write to the workspace unreviewed, with no undo";
    struct ruling why;
    bool no_direct = !policy_permits_sandbox(run_policy(run), TIER_DIRECT, &why);
    openings_add_configured(
        list, (struct opening){"transactions", "jobFolders", "config", "jobs write there unreviewed", no_direct},
        run_config(run));
    if (run_config(run)->direct_sandbox)
        openings_add(list, (struct opening){"transactions", "sandbox", "config", direct, no_direct}, VIEW("direct"));
    if (run_config(run)->reduced_sandbox)
        openings_add(list,
                     (struct opening){"shell_files", "sandbox", "config",
                                      "commands run without namespaces, and write to the workspace unreviewed",
                                      !policy_permits_sandbox(run_policy(run), TIER_REDUCED, &why)},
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

static void openings_add_server(cJSON *list, const struct run *run, const struct mcp_server *server)
{
    const char *source = server->from_repository ? MCP_REPOSITORY_FILE : "config";
    struct ruling why;
    AUTO_FREE char *url = string_format("mcpServers.%s.url", server->name);
    AUTO_FREE char *hosts = string_format("mcpServers.%s.hosts", server->name);
    AUTO_FREE char *workspace = string_format("mcpServers.%s.workspace", server->name);
    AUTO_FREE char *variables = string_format("mcpServers.%s.env", server->name);
    AUTO_FREE char *allow = string_format("mcpServers.%s.allow", server->name);
    if (server->url)
        openings_add_remote(list, (struct opening){"mcp", url, source, "calls are sent there", false}, server->url);
    openings_add_each(list,
                      (struct opening){"mcp", hosts, source, "the server reaches it unasked",
                                       policy_network(run_policy(run)) != NETWORK_ON},
                      &server->hosts);
    if (server->writes)
        openings_add(list,
                     (struct opening){"transactions", workspace, source,
                                      "the server writes to the workspace unreviewed",
                                      !policy_permits_sandbox(run_policy(run), TIER_DIRECT, &why)},
                     VIEW("write"));
    for (size_t i = 0; i < server->variables.count; i++)
        openings_add(list, (struct opening){"mcp", variables, source, "the server sees its value", false},
                     (struct view){server->variables.items[i], strcspn(server->variables.items[i], "=")});
    openings_add_each(list, (struct opening){"mcp", allow, source, "that tool is called unasked", false},
                      &server->allow);
}

cJSON *openings_describe(const struct run *run)
{
    cJSON *list = json_new_array();
    openings_add_route(list, run);
    openings_add_network(list, run);
    openings_add_files(list, run);
    openings_add_writes(list, run);
    const struct mcp_servers *servers = mcp_roster_servers(run);
    for (size_t i = 0; i < servers->count; i++) {
        AUTO_MCP_PIN struct mcp_pin pin = {0};
        if (mcp_standing_of(&pin, run, &servers->items[i], NULL) == MCP_APPROVED)
            openings_add_server(list, run, &servers->items[i]);
    }
    if (run_options(run)->wait_for_approver)
        openings_add(list,
                     (struct opening){"process_isolation", "--wait-for-approver", "flag",
                                      "any process of this user can answer requests", false},
                     VIEW("on"));
    return list;
}

void openings_write(struct buf *words, const cJSON *all, const char *boundary)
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
