#include "core/gate/mcp/roster.h"

#include "core/gate/mcp/link.h"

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

void mcp_roster_admit(struct run *run)
{
    for (size_t i = 0; mcp_member_at(run, i); i++)
        mcp_link_assess(mcp_member_at(run, i), true);
}

/* The store answers in order, so the last server's answer comes last. */
void mcp_roster_open(struct run *run)
{
    const struct mcp_member *last = mcp_member_at(run, run_parts(run)->mcp->count - 1);
    mcp_roster_admit(run);
    while (last && last->asking && !run_stop_reason(run))
        loop_turn(run_loop(run));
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
