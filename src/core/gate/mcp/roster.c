#include "core/gate/mcp/roster.h"

#include "core/gate/mcp/overview.h"
#include "core/gate/mcp/standing.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_RESTARTS = 3, MAX_LABEL = 64, LABEL_DIGEST = 8 };

struct mcp_roster {
    struct mcp_servers declared;
    struct mcp_member *members; /* one for each of those */
    struct mcp_waiter *waiters;
};

void mcp_roster_declare(struct run *run, struct mcp_servers *servers)
{
    struct mcp_roster *roster = run_parts(run)->mcp = memory_new(1, sizeof *roster);
    roster->declared = *servers;
    *servers = (struct mcp_servers){0};
    roster->members = memory_new(roster->declared.count + 1, sizeof *roster->members);
    for (size_t i = 0; i < roster->declared.count; i++)
        roster->members[i] = (struct mcp_member){.run = run, .declared = &roster->declared.items[i]};
}

const struct mcp_servers *mcp_roster_servers(const struct run *run)
{
    static const struct mcp_servers none = {0};
    return run_parts(run)->mcp ? &run_parts(run)->mcp->declared : &none;
}

struct mcp_member *mcp_roster_member(const struct run *run, size_t index)
{
    return index < mcp_roster_servers(run)->count ? &run_parts(run)->mcp->members[index] : NULL;
}

cJSON *mcp_roster_describe(const struct run *run)
{
    cJSON *json = json_new_object();
    cJSON *list = json_set(json, "servers", json_new_array());
    for (size_t i = 0; mcp_roster_member(run, i); i++)
        mcp_overview_describe(json_set(list, NULL, json_new_object()), mcp_roster_member(run, i));
    json_set_strings(json, "warnings", &mcp_roster_servers(run)->warnings);
    return json;
}

void mcp_roster_warn(struct run *run)
{
    const struct strings *warnings = &mcp_roster_servers(run)->warnings;
    for (size_t i = 0; i < warnings->count; i++)
        events_notice(run_events(run), "warning", "%s", warnings->items[i]);
}

/* The place of `waiter` in the list, or else the list's end. */
static struct mcp_waiter **roster_find_waiter(const struct run *run, const struct mcp_waiter *waiter)
{
    struct mcp_waiter **link = &run_parts(run)->mcp->waiters;
    while (*link && *link != waiter)
        link = &(*link)->next;
    return link;
}

void mcp_roster_wait(struct run *run, struct mcp_waiter *waiter)
{
    *roster_find_waiter(run, waiter) = waiter;
}

void mcp_roster_forget(struct run *run, struct mcp_waiter *waiter)
{
    *roster_find_waiter(run, waiter) = waiter->next;
    waiter->next = NULL;
    watch_cancel(&waiter->timer);
}

static void roster_on_wake(void *context, int detail)
{
    struct mcp_waiter *waiter = context;
    waiter->timer = NULL;
    waiter->wake(waiter->context, detail);
}

void mcp_roster_wake(struct run *run)
{
    for (struct mcp_waiter *waiter = run_parts(run)->mcp->waiters; waiter; waiter = waiter->next)
        if (!waiter->timer)
            waiter->timer = loop_timer(run_loop(run), 0, roster_on_wake, waiter);
}

const struct mcp_tool *mcp_roster_find(struct mcp_member **member, const struct run *run, const char *label)
{
    for (size_t i = 0; (*member = mcp_roster_member(run, i)); i++)
        for (size_t j = 0; j < (*member)->status.count; j++)
            if (string_equal((*member)->status.tools[j].label, label))
                return &(*member)->status.tools[j];
    return NULL;
}

char *mcp_roster_label(const char *server, const char *tool)
{
    struct buf label = {0};
    buf_format(&label, MCP_TOOL_PREFIX "%s__%s", server, tool);
    struct digest whole = digest_of(buf_view(&label));
    for (size_t i = 0; i < label.len; i++)
        if (!strchr(MCP_LETTERS_AND_DIGITS "_-", label.data[i]))
            label.data[i] = '_';
    if (label.len > MAX_LABEL) {
        buf_truncate(&label, MAX_LABEL - LABEL_DIGEST - 1);
        buf_format(&label, "_%.*s", LABEL_DIGEST, whole.hex);
    }
    return buf_take(&label);
}

static void roster_offer(struct mcp_member *member, struct mcp_tool *tool)
{
    AUTO_FREE char *label = mcp_roster_label(member->declared->name, tool->name);
    struct mcp_member *other;
    if (mcp_roster_find(&other, member->run, label))
        mcp_overview_warn(member, string_format("A second MCP tool named %s is withheld.", label), label, "built-in",
                          "another tool has that name");
    else if (tool->flaw)
        mcp_overview_warn(member, string_format("The MCP tool %s is withheld: %.200s.", label, tool->flaw), label,
                          "built-in", "form of a tool's definition");
    else
        tool->label = string_copy(label);
}

static void roster_renew(struct mcp_member *member)
{
    struct mcp_status *status = &member->status;
    for (size_t i = 0; i < status->count; i++)
        string_replace(&status->tools[i].label, NULL);
    for (size_t i = 0; i < status->count; i++)
        if (strings_contain(&member->pin.definitions, status->tools[i].text))
            roster_offer(member, &status->tools[i]);
    mcp_overview_announce(member);
    mcp_roster_wake(member->run);
}

static void roster_on_changed(void *context, int detail)
{
    (void)detail;
    struct mcp_member *member = context;
    const struct mcp_status *status = &member->status;
    if (status->state != MCP_STARTING)
        member->awaited_till = 0;
    member->awaits_mode = status->state == MCP_FAILED && member->server.writes && run_mode(member->run) == MODE_PLAN;
    if (status->state == MCP_FAILED && status->failure.kind != ERROR_STALE)
        mcp_overview_warn(member,
                          string_format("The MCP server %s failed: %s", member->server.name, status->failure.message),
                          NULL, NULL, NULL);
    roster_renew(member);
}

static void roster_start(struct mcp_member *member)
{
    mcp_link_close(member->link);
    member->link = mcp_link_open(member->run, &member->server, &member->status, roster_on_changed, member);
}

bool mcp_roster_restart(struct mcp_member *member, struct error *err)
{
    if (member->restarts == MAX_RESTARTS)
        return error_set(err, ERROR_FAILED, "it is not started again, after %d restarts in a row. Last time: %s",
                         MAX_RESTARTS, member->status.failure.message);
    member->restarts++;
    roster_start(member);
    roster_renew(member);
    return true;
}

void mcp_roster_admit(struct mcp_member *member)
{
    struct error *why = &member->status.failure;
    member->awaits_mode = false;
    mcp_pin_free(&member->pin);
    if (mcp_standing_of(&member->pin, member->run, member->declared, member->link ? NULL : why) != MCP_APPROVED) {
        mcp_pin_free(&member->pin);
    } else if (!member->link && !mcp_standing_expand(&member->server, member->run, member->declared, why)) {
        mcp_server_free(&member->server);
        mcp_overview_warn(member,
                          string_format("The MCP server %s is not started: %s", member->declared->name, why->message),
                          NULL, "built-in", why->kind == ERROR_DENIED ? "a repository's server gets no key" : NULL);
    } else if (!member->link || member->status.state == MCP_FAILED) {
        member->restarts = 0;
        roster_start(member);
    }
    roster_renew(member);
}

void mcp_roster_open(struct run *run)
{
    for (size_t i = 0; mcp_roster_member(run, i); i++)
        mcp_roster_admit(mcp_roster_member(run, i));
}

void mcp_roster_close(struct run *run)
{
    for (struct mcp_waiter *waiter; run_parts(run)->mcp && (waiter = run_parts(run)->mcp->waiters);) {
        mcp_roster_forget(run, waiter);
        waiter->wake(waiter->context, 0);
    }
    struct mcp_member *member;
    for (size_t i = 0; (member = mcp_roster_member(run, i)); i++) {
        mcp_link_close(member->link);
        mcp_status_free(&member->status);
        mcp_server_free(&member->server);
        mcp_pin_free(&member->pin);
        strings_free(&member->told);
        *member = (struct mcp_member){.run = run, .declared = member->declared};
    }
}

void mcp_roster_free(struct run *run)
{
    AUTO_FREE struct mcp_roster *roster = run_parts(run)->mcp;
    if (!roster)
        return;
    mcp_servers_free(&roster->declared);
    free(roster->members);
    run_parts(run)->mcp = NULL;
}
