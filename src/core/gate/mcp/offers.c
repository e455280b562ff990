#include "core/gate/mcp/offers.h"

#include "core/gate/mcp/member.h"
#include "core/gate/mcp/roster.h"
#include "core/os/clock.h"

#include <stdlib.h>

/* A headless run has no later turn in which a slow server's tools could appear. */
enum { WAIT_MS = 3000, HEADLESS_WAIT_MS = 15000 };

struct enquiry {
    struct request *request;
    struct mcp_waiter waiter;
    struct watch *deadline;
};

static void offers_reply(struct request *request, void *context)
{
    struct enquiry *enquiry = context;
    struct run *run = request_run(request);
    mcp_roster_forget(run, &enquiry->waiter);
    watch_cancel(&enquiry->deadline);
    free(enquiry);
    AUTO_STRINGS struct strings offers = {0};
    const struct mcp_member *member;
    for (size_t i = 0; (member = mcp_roster_member(run, i)); i++) {
        AUTO_STRINGS struct strings own = {0};
        for (size_t j = 0; j < member->status.count; j++) {
            const struct mcp_tool *tool = &member->status.tools[j];
            struct ruling why;
            if (tool->label && policy_permits_tool(run_policy(run), tool->label, &why) &&
                judge_permits_mcp_tool(run_policy(run), member->declared->name, tool->name, &why))
                strings_take(&own, string_format("\"%s\":%s", tool->label, tool->definition));
        }
        strings_sort(&own);
        strings_extend(&offers, &own);
    }
    AUTO_BUF struct buf list = {0};
    buf_append_byte(&list, '{');
    strings_join(&list, &offers, ",");
    buf_append_byte(&list, '}');
    request_reply_as(request, NULL, NULL, buf_view(&list), CONTENT_JSON);
}

static void offers_on_deadline(void *context, int detail)
{
    (void)detail;
    struct enquiry *enquiry = context;
    enquiry->deadline = NULL;
    offers_reply(enquiry->request, enquiry);
}

/* The wait is counted from the first request that meets it, so that later ones do not wait all over again. */
static void offers_check(void *context, int detail)
{
    (void)detail;
    struct enquiry *enquiry = context;
    struct run *run = request_run(enquiry->request);
    int64_t now = clock_steady_ms();
    int64_t till = now;
    struct mcp_member *member;
    for (size_t i = 0; !run_stop_reason(run) && (member = mcp_roster_member(run, i)); i++) {
        if (member->awaits_mode && run_mode(run) != MODE_PLAN)
            mcp_roster_admit(member);
        if (!member->link || member->status.state != MCP_STARTING)
            continue;
        if (!member->awaited_till)
            member->awaited_till = now + (run_is_headless(run) ? HEADLESS_WAIT_MS : WAIT_MS);
        if (member->awaited_till > till)
            till = member->awaited_till;
    }
    watch_cancel(&enquiry->deadline);
    if (till > now)
        enquiry->deadline = loop_timer(run_loop(run), till - now, offers_on_deadline, enquiry);
    else
        offers_reply(enquiry->request, enquiry);
}

void mcp_offers_serve(struct request *request)
{
    if (!mcp_roster_servers(request_run(request))->count) {
        request_reply_as(request, NULL, NULL, VIEW("{}"), CONTENT_JSON);
        return;
    }
    struct enquiry *enquiry = memory_new(1, sizeof *enquiry);
    *enquiry = (struct enquiry){.request = request, .waiter = {.wake = offers_check, .context = enquiry}};
    mcp_roster_wait(request_run(request), &enquiry->waiter);
    request_on_interrupt(request, offers_reply, enquiry);
    offers_check(enquiry, 0);
}
