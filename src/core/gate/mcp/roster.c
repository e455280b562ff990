#include "core/gate/mcp/roster.h"

#include "core/gate/mcp/link.h"
#include "core/proto/fields.h"

#include <stdlib.h>

void mcp_roster_declare(struct run *run, const cJSON *facts)
{
    struct mcp_roster *roster = run_parts(run)->mcp = memory_new(1, sizeof *roster);
    roster->facts = json_copy(facts);
    cJSON *server;
    cJSON_ArrayForEach(server, json_array(roster->facts, "servers"))
        *ARRAY_PUSH(roster->members, roster->count) =
            (struct mcp_member){.run = run, .name = json_text(server, "name"), .declared = server};
}

const cJSON *mcp_roster_facts(const struct run *run)
{
    return run_parts(run)->mcp->facts;
}

void mcp_roster_warn(struct run *run)
{
    const cJSON *warning;
    cJSON_ArrayForEach(warning, json_array(mcp_roster_facts(run), "warnings"))
        events_notice(run_events(run), "warning", "%s", warning->valuestring);
}

static void roster_take_launch(struct mcp_member *member, struct view fields)
{
    struct view secrets = {0};
    field_next(&fields, &secrets);
    secrets_add_fields(run_secrets(member->run), secrets);
    buf_append(&member->launch, fields);
    member->details = buf_view(&member->launch);
    field_next(&member->details, &member->target);
    if (json_string(member->declared, "url") && url_parse(&member->url, member->target, NULL))
        grants_add_for(&member->hosts, &(struct effect){.kind = EFFECT_HTTP, .url = &member->url});
    const cJSON *host;
    cJSON_ArrayForEach(host, json_array(member->declared, "hosts"))
        grants_add(&member->hosts, GRANT_HOST, view_of(host->valuestring));
}

/* The reply has a body only if the server may start. */
static void roster_on_admitted(void *context, struct message *reply, const struct error *failure)
{
    struct mcp_member *member = context;
    bool down = member->state == MCP_IDLE || member->state == MCP_FAILED;
    mcp_member_take_standing(member, reply, failure);
    if (down && !failure && reply->body.len && !run_stop_reason(member->run)) {
        if (member->state == MCP_IDLE)
            roster_take_launch(member, buf_view(&reply->body));
        member->restarts = 0;
        mcp_link_open(member);
    }
    buf_wipe(&reply->body);
    mcp_member_announce(member);
}

void mcp_roster_admit(struct mcp_member *member)
{
    member->awaits_mode = false;
    mcp_member_assess(member, true, roster_on_admitted);
}

void mcp_roster_open(struct run *run)
{
    struct mcp_member *member;
    for (size_t i = 0; (member = mcp_member_at(run, i)); i++) {
        mcp_roster_admit(member);
        while (member->asking && !run_stop_reason(run))
            loop_turn(run_loop(run));
    }
}

void mcp_roster_close(struct run *run)
{
    for (struct mcp_waiter *waiter; run_parts(run)->mcp && (waiter = run_parts(run)->mcp->waiters);) {
        mcp_waiter_remove(run, waiter);
        waiter->wake(waiter->context, 0);
    }
    for (size_t i = 0; mcp_member_at(run, i); i++)
        mcp_link_close(mcp_member_at(run, i));
}

void mcp_roster_free(struct run *run)
{
    AUTO_FREE struct mcp_roster *roster = run_parts(run)->mcp;
    if (!roster)
        return;
    struct mcp_member *member;
    for (size_t i = 0; (member = mcp_member_at(run, i)); i++) {
        buf_wipe(&member->launch);
        json_free_variable(&member->standing);
        buf_free(&member->listing);
        url_free(&member->url);
        grants_free(&member->hosts);
        strings_free(&member->told);
    }
    json_free_variable(&roster->review.proposal);
    json_free_variable(&roster->facts);
    free(roster->members);
    run_parts(run)->mcp = NULL;
}
