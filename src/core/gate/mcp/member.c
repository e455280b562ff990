#include "core/gate/mcp/member.h"

#include "core/gate/refusals.h"
#include "core/proto/fields.h"

enum { MAX_WARNINGS = 32 };

struct mcp_member *mcp_member_at(const struct run *run, size_t index)
{
    const struct mcp_roster *roster = run_parts(run)->mcp;
    return roster && index < roster->count ? &roster->members[index] : NULL;
}

bool mcp_member_is_busy(const struct mcp_member *member)
{
    return member->asking || member->state == MCP_STARTING;
}

/* The place of `waiter` in the list, or else the list's end. */
static struct mcp_waiter **member_find_waiter(const struct run *run, const struct mcp_waiter *waiter)
{
    struct mcp_waiter **link = &run_parts(run)->mcp->waiters;
    while (*link && *link != waiter)
        link = &(*link)->next;
    return link;
}

void mcp_waiter_add(struct run *run, struct mcp_waiter *waiter)
{
    *member_find_waiter(run, waiter) = waiter;
}

void mcp_waiter_remove(struct run *run, struct mcp_waiter *waiter)
{
    *member_find_waiter(run, waiter) = waiter->next;
    waiter->next = NULL;
    watch_cancel(&waiter->timer);
}

static void member_on_wake(void *context, int detail)
{
    struct mcp_waiter *waiter = context;
    waiter->timer = NULL;
    waiter->wake(waiter->context, detail);
}

void mcp_waiter_wake(struct run *run, struct mcp_waiter *waiter, int64_t ms)
{
    watch_cancel(&waiter->timer);
    waiter->timer = loop_timer(run_loop(run), ms, member_on_wake, waiter);
}

void mcp_waiters_wake(struct run *run)
{
    for (struct mcp_waiter *waiter = run_parts(run)->mcp->waiters; waiter; waiter = waiter->next)
        mcp_waiter_wake(run, waiter, 0);
}

void mcp_mask_error(struct error *masked, const struct run *run, const struct error *failure)
{
    AUTO_BUF struct buf text = {0};
    secrets_mask(&text, run_secrets(run), view_of(failure->message));
    error_format(masked, failure->kind, "%s", buf_string(&text));
}

void mcp_ask(struct run *run, const struct mcp_member *member, cJSON *query, order_done *done, void *context)
{
    AUTO_BUF struct buf body = {0};
    json_set(query, "facts", json_copy(run_parts(run)->mcp->facts));
    field_add(&body, view_of(run_root(run)));
    if (member) {
        json_set_string(query, "name", member->name);
        field_add(&body, buf_view(&member->listing));
    }
    store_ask(run, query, buf_view(&body), done, context);
}

void mcp_member_warn(struct mcp_member *member, const char *text, const cJSON *refusal)
{
    if (strings_contain(&member->told, text) || member->told.count == MAX_WARNINGS)
        return;
    strings_add(&member->told, text);
    if (json_string(refusal, "rule"))
        refusals_record_mcp(member->run, member->name, json_string(refusal, "tool"), json_text(refusal, "layer"),
                            json_text(refusal, "rule"));
    events_notice(run_events(member->run), "warning", "%s", text);
}

void mcp_member_announce(struct mcp_member *member)
{
    static const char *const states[] = {"idle", "starting", "ready", "failed"};
    if (member->state == MCP_FAILED && member->failure.kind != ERROR_STALE) {
        AUTO_FREE char *text = string_format("The MCP server %s failed: %s", member->name, member->failure.message);
        mcp_member_warn(member, text, NULL);
    }
    if (!mcp_member_is_busy(member))
        member->awaited_till = 0;
    mcp_waiters_wake(member->run);
    const cJSON *prepared = json_get(json_get(member->standing, "events"), states[member->state]);
    if (member->asking || !prepared)
        return;
    cJSON *event = json_set(member->declared, "announced", json_copy(prepared));
    if (json_is(event, "state", "failed"))
        json_set_view(event, "detail", view_of(member->failure.message));
    events_emit(run_events(member->run), json_copy(event), VIEW(""));
}
