#include "core/store/mcp_standing.h"

#include "core/proto/event.h"

#include <stdlib.h>

static const char *const standing_names[] = {
    [MCP_BLOCKED] = "blocked", [MCP_DISABLED] = "disabled", [MCP_UNAPPROVED] = "unapproved",
    [MCP_CHANGED] = "changed", [MCP_APPROVED] = "approved",
};

char *mcp_subject_remedy(const struct mcp_subject *subject)
{
    if (subject->facts->query->store->options->command == COMMAND_INTERACTIVE)
        return string_copy("/mcp");
    return string_format("holdfast mcp approve %s", subject->server->name);
}

static enum mcp_standing standing_find(struct mcp_subject *subject)
{
    const struct mcp_facts *facts = subject->facts;
    const struct mcp_server *server = subject->server;
    struct mcp_pin *pin = &subject->pin;
    struct error damage;
    bool readable = mcp_pin_load(pin, &facts->query->store->folders, facts->root, server, &damage);
    const cJSON *blocked = json_get(subject->declared, "blocked");
    if (blocked) {
        error_format(&subject->why, ERROR_DENIED, "the MCP server %s is blocked by the %s policy (%s)", server->name,
                     json_text(blocked, "layer"), json_text(blocked, "rule"));
        return MCP_BLOCKED;
    }
    if (server->disabled) {
        error_format(&subject->why, ERROR_USAGE, "the MCP server %s is disabled in its config", server->name);
        return MCP_DISABLED;
    }
    struct digest launch = mcp_launch_hash(server);
    if (digest_equal(&pin->launch, &launch))
        return MCP_APPROVED;
    AUTO_FREE char *remedy = mcp_subject_remedy(subject);
    error_format(&subject->why, ERROR_REJECTED, "the MCP server %s%s %s%s%s. Review it with %s", server->name,
                 server->from_repository ? ", from this repository's " MCP_REPOSITORY_FILE "," : "",
                 pin->launch_text ? "has changed since it was approved" : "is not approved", readable ? "" : ": ",
                 readable ? "" : damage.message, remedy);
    return pin->launch_text ? MCP_CHANGED : MCP_UNAPPROVED;
}

void mcp_subject_load(struct mcp_subject *subject, const struct mcp_facts *facts, size_t index)
{
    *subject = (struct mcp_subject){.facts = facts,
                                    .server = &facts->servers.items[index],
                                    .declared = cJSON_GetArrayItem(json_array(facts->json, "servers"), (int)index)};
    subject->standing = standing_find(subject);
}

void mcp_subject_free(struct mcp_subject *subject)
{
    mcp_pin_free(&subject->pin);
}

static void standing_write_confinement(struct buf *out, const struct mcp_subject *subject)
{
    const struct mcp_server *server = subject->server;
    if (server->url) {
        buf_append_string(out, "remote, so not confined; blocked when network is off or endpoint-only");
        return;
    }
    buf_format(out, "sandboxed, workspace %s, ", server->writes ? "writable" : "read-only");
    if (json_integer(subject->facts->json, "network", NETWORK_OFF) != NETWORK_ON) {
        buf_append_string(out, "no network");
        return;
    }
    buf_append_string(out, server->hosts.count ? "hosts " : "no host granted");
    strings_join(out, &server->hosts, " ");
}

cJSON *mcp_subject_describe(const struct mcp_subject *subject, const char *state)
{
    const struct mcp_server *server = subject->server;
    bool started = state && subject->standing == MCP_APPROVED;
    AUTO_BUF struct buf confinement = {0};
    standing_write_confinement(&confinement, subject);
    cJSON *event = event_new(EVENT_MCP_SERVER);
    json_set_string(event, "name", server->name);
    json_set_string(event, "source", server->from_repository ? "repository" : "user");
    json_set_string(event, "transport", server->url ? "http" : "stdio");
    json_set_string(event, "state", started ? state : standing_names[subject->standing]);
    json_set_view(event, "confinement", buf_view(&confinement));
    if (subject->pin.launch_text)
        json_set_string(event, "pin", mcp_pin_hash(&subject->pin).hex);
    json_set_integer(event, "tools", (int64_t)subject->pin.definitions.count);
    if (subject->standing != MCP_APPROVED)
        json_set_view(event, "detail", view_of(subject->why.message));
    else if (!subject->pin.listed && !string_equal(state, "ready"))
        json_set_string(event, "detail", "its launch is approved, and its tools are not yet");
    return event;
}

/* What the gate last announced of a server says how it is doing, unless its pin has changed since. */
cJSON *mcp_facts_list(const struct mcp_facts *facts)
{
    cJSON *list = json_new_object();
    cJSON *servers = json_set(list, "servers", json_new_array());
    for (size_t i = 0; i < facts->servers.count; i++) {
        AUTO_MCP_SUBJECT struct mcp_subject subject;
        mcp_subject_load(&subject, facts, i);
        AUTO_JSON cJSON *stored = mcp_subject_describe(&subject, NULL);
        const cJSON *announced = json_get(subject.declared, "announced");
        bool current = json_is(announced, "pin", json_text(stored, "pin"));
        cJSON *item = json_set(servers, NULL, json_copy(current ? announced : stored));
        cJSON_DeleteItemFromObjectCaseSensitive(item, "type");
    }
    json_set(list, "warnings", json_copy(json_array(facts->json, "warnings")));
    return list;
}
