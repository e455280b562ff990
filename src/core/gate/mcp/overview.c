#include "core/gate/mcp/overview.h"

#include "core/gate/mcp/standing.h"
#include "core/gate/refusals.h"

enum { MAX_NAMED = 8, MAX_WARNINGS = 32 };

static const char *const standing_names[] = {
    [MCP_BLOCKED] = "blocked", [MCP_DISABLED] = "disabled", [MCP_UNAPPROVED] = "unapproved",
    [MCP_CHANGED] = "changed", [MCP_APPROVED] = "approved",
};

static const char *const state_names[] = {[MCP_STARTING] = "starting", [MCP_READY] = "ready", [MCP_FAILED] = "failed"};

static void overview_write_confinement(struct buf *out, const struct run *run, const struct mcp_server *server)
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

static void overview_add_withheld(cJSON *json, const struct run *run, const struct mcp_server *server,
                                  const struct mcp_pin *pin, const struct mcp_status *status)
{
    AUTO_BUF struct buf names = {0};
    int64_t count = 0;
    for (size_t i = 0; i < status->count; i++)
        if (!strings_contain(&pin->definitions, status->tools[i].text) && ++count <= MAX_NAMED)
            buf_format(&names, "%s%.64s", count > 1 ? ", " : "", status->tools[i].name);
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

void mcp_overview_describe(cJSON *json, const struct mcp_member *member)
{
    const struct run *run = member->run;
    const struct mcp_server *server = member->declared;
    AUTO_MCP_PIN struct mcp_pin pin = {0};
    struct error why;
    enum mcp_standing standing = mcp_standing_of(&pin, run, server, &why);
    const struct mcp_status *status = standing == MCP_APPROVED && member->link ? &member->status : NULL;
    AUTO_BUF struct buf confinement = {0};
    overview_write_confinement(&confinement, run, server);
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
        overview_add_withheld(json, run, server, &pin, status);
    else if (!pin.listed)
        json_set_string(json, "detail", "its launch is approved, and its tools are not yet");
}

void mcp_overview_warn(struct mcp_member *member, char *text, const char *tool, const char *layer, const char *rule)
{
    AUTO_FREE char *owned = text;
    if (strings_contain(&member->told, owned) || member->told.count == MAX_WARNINGS)
        return;
    strings_add(&member->told, owned);
    if (rule)
        refusals_record_mcp(member->run, member->declared->name, tool, layer, rule);
    events_notice(run_events(member->run), "warning", "%s", owned);
}

/* False if nothing is withheld. The roster reports failures itself, and whoever disabled a server knows. */
static bool overview_find_refusal(struct ruling *why, const struct mcp_member *member, const cJSON *state)
{
    if (!judge_permits_mcp_server(run_policy(member->run), member->declared->name, member->declared->url, why))
        return true;
    if (json_is(state, "state", "unapproved"))
        ruling_set(why, "built-in", "the server is not approved");
    else if (json_is(state, "state", "changed"))
        ruling_set(why, "built-in", "the server's launch changed since its approval");
    else if (json_integer(state, "withheld", 0))
        ruling_set(why, "built-in", "new or changed tools are withheld");
    else
        return false;
    return true;
}

void mcp_overview_announce(struct mcp_member *member)
{
    AUTO_JSON cJSON *event = event_new(EVENT_MCP_SERVER);
    struct ruling why;
    mcp_overview_describe(event, member);
    events_emit(run_events(member->run), json_copy(event), VIEW(""));
    if (!member->review && overview_find_refusal(&why, member, event))
        mcp_overview_warn(member, string_copy(json_text(event, "detail")), NULL, why.layer, why.rule);
}
