#include "core/gate/mcp/roster_state.h"

#include "core/gate/mcp/definition.h"
#include "core/gate/mcp/overview.h"
#include "core/gate/mcp/rpc.h"
#include "core/gate/refusals.h"
#include "core/gate/state.h"
#include "core/os/clock.h"

#include <stdlib.h>
#include <string.h>

/* A headless run has no later turn in which a slow server's tools could appear. */
enum { WAIT_MS = 3000, HEADLESS_WAIT_MS = 15000, MAX_RESTARTS = 3, MAX_WARNINGS = 16 };

/* Takes `text`. Returns whether the person was told. */
static bool warn_once(struct mcp_member *member, char *text)
{
    AUTO_FREE char *owned = text;
    if (strings_contain(&member->told, owned) || member->told.count == MAX_WARNINGS)
        return false;
    strings_add(&member->told, owned);
    events_notice(run_events(member->run), "warning", "%s", owned);
    return true;
}

static void drop_offers(struct mcp_member *member)
{
    for (size_t i = 0; i < member->offer_count; i++) {
        free(member->offers[i].label);
        free(member->offers[i].name);
        free(member->offers[i].definition);
    }
    free(member->offers);
    member->offers = NULL;
    member->offer_count = 0;
}

const struct mcp_offer *mcp_roster_find(struct mcp_member **member, const struct run *run, const char *label)
{
    for (size_t i = 0; run_parts(run)->mcp && i < run_parts(run)->mcp->count; i++) {
        *member = &run_parts(run)->mcp->members[i];
        for (size_t j = 0; j < (*member)->offer_count; j++)
            if (string_equal((*member)->offers[j].label, label))
                return &(*member)->offers[j];
    }
    return NULL;
}

static void offer(struct mcp_member *member, const char *definition, bool mirrored)
{
    AUTO_BUF struct buf name = {0};
    json_unquote(&name, json_raw_member(view_of(definition), "name"));
    AUTO_FREE char *label = mcp_definition_label(member->server.name, buf_string(&name));
    struct mcp_member *other;
    struct error err;
    if (mcp_roster_find(&other, member->run, label)) {
        if (warn_once(member, string_format("A second MCP tool named %s is withheld.", label)))
            refusals_record_mcp(member->run, member->server.name, label, "built-in", "another tool has that name");
    } else if (!mcp_definition_check(view_of(definition), mirrored, &err)) {
        if (warn_once(member, string_format("The MCP tool %s is withheld: %s.", label, err.message)))
            refusals_record_mcp(member->run, member->server.name, label, "built-in", "form of a tool's definition");
    } else {
        *ARRAY_PUSH(member->offers, member->offer_count) =
            (struct mcp_offer){string_copy(label), buf_take(&name), string_copy(definition)};
    }
}

static int by_label(const void *left, const void *right)
{
    return strcmp(((const struct mcp_offer *)left)->label, ((const struct mcp_offer *)right)->label);
}

static void renew_offers(struct mcp_member *member)
{
    const struct mcp_status *status = mcp_connection_status(member->connection);
    if (status->state != MCP_READY)
        return;
    bool mirrored = member->server.url && string_equal(status->revision, MCP_STATELESS_REVISION);
    drop_offers(member);
    for (size_t i = 0; i < status->definitions.count; i++)
        if (mcp_pin_covers(&member->pin, view_of(status->definitions.items[i])))
            offer(member, status->definitions.items[i], mirrored);
    if (member->offer_count)
        qsort(member->offers, member->offer_count, sizeof *member->offers, by_label);
    member->behind = false;
}

static void reply_with_tools(struct request *request)
{
    struct run *run = request_run(request);
    AUTO_BUF struct buf list = {0};
    struct ruling why;
    for (size_t i = 0; run_parts(run)->mcp && i < run_parts(run)->mcp->count; i++) {
        const struct mcp_member *member = &run_parts(run)->mcp->members[i];
        for (size_t j = 0; j < member->offer_count; j++) {
            const struct mcp_offer *tool = &member->offers[j];
            if (policy_permits_tool(run_policy(run), tool->label, &why) &&
                judge_permits_mcp_tool(run_policy(run), member->server.name, tool->name, &why))
                buf_format(&list, "%s\"%s\":%s", list.len ? "," : "{", tool->label, tool->definition);
        }
    }
    buf_append_string(&list, list.len ? "}" : "{}");
    request_reply_as(request, NULL, NULL, buf_view(&list), CONTENT_JSON);
}

static void on_patience(void *context, int detail)
{
    (void)detail;
    struct run *run = context;
    run_parts(run)->mcp->patience = NULL;
    reply_with_tools(run_parts(run)->mcp->request);
}

static void on_interrupted(struct request *request, void *context)
{
    (void)context;
    watch_cancel(&run_parts(request_run(request))->mcp->patience);
    reply_with_tools(request);
}

static bool is_awaited(const struct mcp_member *member)
{
    return member->connection && (member->behind || mcp_connection_status(member->connection)->state == MCP_STARTING);
}

static void admit(struct mcp_member *member);

/* The wait is counted from the first request that meets it, so that later ones do not wait all over again. */
void mcp_roster_serve_tools(struct request *request)
{
    struct run *run = request_run(request);
    int64_t now = clock_steady_ms();
    int64_t till = now;
    for (size_t i = 0; run_parts(run)->mcp && i < run_parts(run)->mcp->count; i++) {
        struct mcp_member *member = &run_parts(run)->mcp->members[i];
        if (member->awaits_mode && run_mode(run) != MODE_PLAN)
            admit(member);
        if (!is_awaited(member))
            continue;
        if (!member->awaited_till)
            member->awaited_till = now + (run_is_headless(run) ? HEADLESS_WAIT_MS : WAIT_MS);
        till = member->awaited_till > till ? member->awaited_till : till;
    }
    if (till <= now) {
        reply_with_tools(request);
        return;
    }
    run_parts(run)->mcp->request = request;
    run_parts(run)->mcp->patience = loop_timer(run_loop(run), till - now, on_patience, run);
    request_on_interrupt(request, on_interrupted, NULL);
}

static void on_changed(void *context)
{
    struct mcp_member *member = context;
    struct run *run = member->run;
    struct mcp_roster *roster = run_parts(run)->mcp;
    const struct mcp_status *status = mcp_connection_status(member->connection);
    if (status->state != MCP_STARTING) {
        member->behind = false;
        member->awaited_till = 0;
    }
    member->awaits_mode = status->state == MCP_FAILED && member->server.writes && run_mode(run) == MODE_PLAN;
    if (status->state == MCP_FAILED && status->failure.kind != ERROR_STALE)
        warn_once(member, string_format("The MCP server %s failed: %s", member->server.name, status->failure.message));
    renew_offers(member);
    mcp_overview_announce(run, member->server.name);
    if (roster->observer)
        roster->observer(roster->observer_context);
    if (roster->patience) {
        watch_cancel(&roster->patience);
        mcp_roster_serve_tools(roster->request);
    }
}

static void start(struct mcp_member *member)
{
    mcp_connection_close(member->connection);
    member->behind = true;
    member->connection = mcp_connection_open(member->run, &member->server, on_changed, member);
}

bool mcp_roster_restart(struct mcp_member *member, struct error *err)
{
    const struct error *failure = &mcp_connection_status(member->connection)->failure;
    if (member->restarts == MAX_RESTARTS)
        return error_set(err, ERROR_FAILED, "it is not started again, after %d restarts in a row. Last time: %s",
                         MAX_RESTARTS, failure->message);
    member->restarts++;
    start(member);
    return true;
}

static void admit(struct mcp_member *member)
{
    struct error err;
    member->awaits_mode = false;
    mcp_pin_free(&member->pin);
    if (member->connection) {
        if (mcp_standing_of(&member->pin, member->run, member->declared, NULL) != MCP_APPROVED) {
            mcp_pin_free(&member->pin);
            drop_offers(member);
        } else if (mcp_connection_status(member->connection)->state == MCP_FAILED) {
            member->restarts = 0;
            start(member);
        }
        renew_offers(member);
    } else if (mcp_standing_admit(&member->server, &member->pin, member->run, member->declared, &err)) {
        start(member);
    } else {
        mcp_server_free(&member->server);
        mcp_pin_free(&member->pin);
        if (mcp_standing_of(&member->pin, member->run, member->declared, NULL) != MCP_APPROVED)
            return;
        const char *name = member->declared->name;
        if (warn_once(member, string_format("The MCP server %s is not started: %s", name, err.message)) &&
            err.kind == ERROR_DENIED)
            refusals_record_mcp(member->run, name, NULL, "built-in", "a repository's server gets no key");
    }
}

void mcp_roster_refresh(struct run *run)
{
    for (size_t i = 0; run_parts(run)->mcp && i < run_parts(run)->mcp->count; i++)
        admit(&run_parts(run)->mcp->members[i]);
}

void mcp_roster_open(struct run *run)
{
    if (run_parts(run)->mcp || run->mcp_servers.count == 0)
        return;
    struct mcp_roster *roster = memory_new(1, sizeof *roster);
    roster->count = run->mcp_servers.count;
    roster->members = memory_new(roster->count, sizeof *roster->members);
    for (size_t i = 0; i < roster->count; i++)
        roster->members[i] = (struct mcp_member){.run = run, .declared = &run->mcp_servers.items[i]};
    run_parts(run)->mcp = roster;
    mcp_roster_refresh(run);
    for (size_t i = 0; i < roster->count; i++)
        if (!roster->members[i].connection)
            mcp_overview_announce(run, roster->members[i].declared->name);
}

void mcp_roster_close(struct run *run)
{
    struct mcp_roster *roster = run_parts(run)->mcp;
    if (!roster)
        return;
    if (roster->call)
        action_stop(roster->call);
    run_parts(run)->mcp = NULL;
    for (size_t i = 0; i < roster->count; i++) {
        struct mcp_member *member = &roster->members[i];
        mcp_connection_close(member->connection);
        drop_offers(member);
        mcp_server_free(&member->server);
        mcp_pin_free(&member->pin);
        strings_free(&member->told);
    }
    watch_cancel(&roster->patience);
    free(roster->members);
    free(roster);
}

const struct mcp_status *mcp_roster_status(const struct run *run, const char *name)
{
    for (size_t i = 0; run_parts(run)->mcp && i < run_parts(run)->mcp->count; i++) {
        const struct mcp_member *member = &run_parts(run)->mcp->members[i];
        if (member->connection && string_equal(member->declared->name, name))
            return mcp_connection_status(member->connection);
    }
    return NULL;
}
