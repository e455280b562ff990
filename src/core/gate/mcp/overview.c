#include "core/gate/mcp/overview.h"

#include "core/gate/mcp/review.h"
#include "core/gate/mcp/roster.h"
#include "core/gate/refusals.h"
#include "core/gate/state.h"
#include "core/proto/menu.h"

enum { MAX_NAMED = 8, MAX_WARNINGS = 128 };

static const char *const standing_names[] = {
    [MCP_BLOCKED] = "blocked", [MCP_DISABLED] = "disabled", [MCP_UNAPPROVED] = "unapproved",
    [MCP_CHANGED] = "changed", [MCP_APPROVED] = "approved",
};

static const char *const state_names[] = {[MCP_STARTING] = "starting", [MCP_READY] = "ready", [MCP_FAILED] = "failed"};

char *mcp_overview_tool_name(const char *definition)
{
    struct buf name = {0};
    json_unquote(&name, json_raw_member(view_of(definition), "name"));
    return buf_take(&name);
}

static void write_confinement(struct buf *out, const struct run *run, const struct mcp_server *server)
{
    if (server->url) {
        buf_append_string(out, "remote, so not confined; blocked when network is off or endpoint-only");
        return;
    }
    buf_format(out, "sandboxed, workspace %s, ", server->writes ? "writable" : "read-only");
    if (policy_network(run_policy(run)) != NETWORK_ON) {
        buf_append_string(out, "no network");
        return;
    }
    buf_append_string(out, server->hosts.count ? "hosts " : "no host granted");
    strings_join(out, &server->hosts, " ");
}

static void add_withheld(cJSON *json, const struct run *run, const struct mcp_server *server, const struct mcp_pin *pin,
                         const struct mcp_status *status)
{
    AUTO_BUF struct buf names = {0};
    int64_t count = 0;
    for (size_t i = 0; i < status->definitions.count; i++) {
        if (mcp_pin_covers(pin, view_of(status->definitions.items[i])) || ++count > MAX_NAMED)
            continue;
        AUTO_FREE char *name = mcp_overview_tool_name(status->definitions.items[i]);
        buf_format(&names, "%s%.64s", count > 1 ? ", " : "", name);
    }
    json_set_integer(json, "withheld", count);
    if (!count)
        return;
    AUTO_FREE char *remedy = mcp_standing_remedy(run, server);
    AUTO_FREE char *detail = string_format(
        "the MCP server %s has tools that are new or changed since its approval, and withheld: %s%s. See the "
        "difference with %s",
        server->name, buf_string(&names), count > MAX_NAMED ? " and more" : "", remedy);
    json_set_view(json, "detail", view_of(detail));
}

cJSON *mcp_overview_of(const struct run *run, const struct mcp_server *server)
{
    AUTO_MCP_PIN struct mcp_pin pin = {0};
    struct error why;
    enum mcp_standing standing = mcp_standing_of(&pin, run, server, &why);
    const struct mcp_status *status = standing == MCP_APPROVED ? mcp_roster_status(run, server->name) : NULL;
    AUTO_BUF struct buf confinement = {0};
    write_confinement(&confinement, run, server);
    cJSON *json = json_new_object();
    json_set_string(json, "name", server->name);
    json_set_string(json, "source", server->from_repository ? "repository" : "user");
    json_set_string(json, "transport", server->url ? "http" : "stdio");
    json_set_string(json, "state", status ? state_names[status->state] : standing_names[standing]);
    json_set_view(json, "confinement", buf_view(&confinement));
    json_set_string(json, "pin", pin.launch_text ? mcp_pin_hash(&pin).hex : NULL);
    json_set_integer(json, "tools", (int64_t)pin.definitions.count);
    if (standing != MCP_APPROVED)
        json_set_view(json, "detail", view_of(why.message));
    else if (status && status->state == MCP_FAILED)
        json_set_view(json, "detail", view_of(status->failure.message));
    else if (status && status->state == MCP_READY)
        add_withheld(json, run, server, &pin, status);
    else if (!pin.listed)
        json_set_string(json, "detail", "its launch is approved, and its tools are not yet");
    return json;
}

cJSON *mcp_overview(const struct run *run)
{
    cJSON *json = json_new_object();
    cJSON *list = json_set(json, "servers", json_new_array());
    for (size_t i = 0; i < run->mcp_servers.count; i++)
        json_set(list, NULL, mcp_overview_of(run, &run->mcp_servers.items[i]));
    cJSON *warnings = json_set(json, "warnings", json_new_array());
    for (size_t i = 0; i < run->mcp_servers.warnings.count; i++)
        json_set_view(warnings, NULL, view_of(run->mcp_servers.warnings.items[i]));
    return json;
}

void mcp_overview_warn(struct run *run)
{
    for (size_t i = 0; i < run->mcp_servers.warnings.count; i++)
        events_notice(run_events(run), "warning", "%s", run->mcp_servers.warnings.items[i]);
}

void mcp_overview_send_menu(struct run *run)
{
    AUTO_JSON cJSON *menu = menu_new("MCP servers", "None is configured. Add one with holdfast mcp add.");
    json_set_string(menu, "verb", "reviews it");
    for (size_t i = 0; i < run->mcp_servers.count; i++) {
        AUTO_JSON cJSON *server = mcp_overview_of(run, &run->mcp_servers.items[i]);
        const char *pin = json_string(server, "pin");
        AUTO_FREE char *detail = string_format(
            "%s%s · pin %.8s · %s%s", json_text(server, "state"),
            json_integer(server, "withheld", 0) ? ", tools withheld" : "", pin ? pin : "none",
            json_is(server, "source", "repository") ? "from the repository · " : "", json_text(server, "confinement"));
        cJSON *item = menu_add(menu, json_text(server, "name"), detail);
        json_set_string(menu_set_op(item, "mcp"), "argument", json_text(server, "name"));
    }
    peer_send(run_client(run), menu, VIEW(""));
}

static void record_refusal(struct run *run, const struct mcp_server *server, const cJSON *state)
{
    struct ruling why;
    if (mcp_standing_permits(run, server, &why))
        ruling_set(&why, "built-in", "%s",
                   json_is(state, "state", "unapproved") ? "the server is not approved"
                   : json_is(state, "state", "changed")  ? "the server's launch changed since its approval"
                                                         : "new or changed tools are withheld");
    refusals_record_mcp(run, server->name, NULL, why.layer, why.rule);
}

/* The roster reports failures itself, and whoever disabled a server knows. */
static void warn_of(struct run *run, const struct mcp_server *server, const cJSON *state)
{
    const char *detail = json_string(state, "detail");
    bool withholds = json_integer(state, "withheld", 0) || json_is(state, "state", "unapproved") ||
                     json_is(state, "state", "changed") || json_is(state, "state", "blocked");
    if (!detail || !withholds || mcp_review_concerns(run, server) || strings_contain(&run->mcp_told, detail) ||
        run->mcp_told.count == MAX_WARNINGS)
        return;
    strings_add(&run->mcp_told, detail);
    record_refusal(run, server, state);
    events_notice(run_events(run), "warning", "%s", detail);
}

void mcp_overview_announce(struct run *run, const char *name)
{
    const struct mcp_server *server = mcp_servers_find(&run->mcp_servers, name);
    if (!server)
        return;
    AUTO_JSON cJSON *state = mcp_overview_of(run, server);
    cJSON *event = event_new(EVENT_MCP_SERVER);
    for (const cJSON *member = state->child; member; member = member->next)
        json_set(event, member->string, json_copy(member));
    events_emit(run_events(run), event, VIEW(""));
    warn_of(run, server, state);
    mcp_review_wake(run);
}
