#include "core/gate/mcp/manage.h"

#include "core/gate/mcp/member.h"
#include "core/gate/mcp/roster.h"

/* A command ends here. On the screen the run goes on, and whoever said no needs no telling. */
static void manage_conclude(struct run *run, const char *outcome, const struct error *failure)
{
    if (!run_is_headless(run)) {
        if (outcome)
            events_notice(run_events(run), "info", "%s", outcome);
        if (failure && failure->kind != ERROR_REJECTED && failure->kind != ERROR_INTERRUPTED &&
            failure->kind != ERROR_DENIED)
            events_error(run_events(run), 0, failure);
    } else if (!failure) {
        run_set_output(run, outcome);
        run_end(run, "done", STATUS_DONE, NULL);
    } else if (failure->kind == ERROR_TIMEOUT || failure->kind == ERROR_LIMIT) {
        run_end(run, "error", STATUS_ERROR, failure);
    } else {
        run_fail(run, failure);
    }
}

static void manage_end_review(struct mcp_review *review, const struct error *failure)
{
    struct run *run = review->member->run;
    review->member = NULL;
    manage_conclude(run, failure ? NULL : json_text(review->proposal, "outcome"), failure);
}

static void manage_copy_members(cJSON *to, const cJSON *from)
{
    const cJSON *member;
    cJSON_ArrayForEach(member, from)
        json_set(to, member->string, json_copy(member));
}

static void manage_describe(struct action *action, cJSON *request)
{
    const struct mcp_review *review = action->owner;
    manage_copy_members(request, json_get(review->proposal, "request"));
}

static void manage_on_saved(void *context, struct message *reply, const struct error *failure)
{
    struct action *action = context;
    if (!failure) {
        json_free_variable(&run_parts(action->run)->openings);
        run_parts(action->run)->openings = json_copy(json_get(reply->json, "openings"));
    }
    action_finish(action, failure);
}

static void manage_perform(struct action *action)
{
    const struct mcp_review *review = action->owner;
    cJSON *event = action_event(action, EVENT_MCP_PIN);
    manage_copy_members(event, json_get(review->proposal, "event"));
    if (!action->approved)
        manage_describe(action, event);
    struct error err;
    if (!events_record(run_events(action->run), event, &err)) {
        action_finish(action, &err);
        return;
    }
    cJSON *order = message_new("mcp_pin");
    json_set_integer(order, "permit", permit_action_number(action->permit));
    json_set(order, "pin", json_copy(json_get(review->proposal, "pin")));
    mcp_ask(action->run, review->member, order, manage_on_saved, action);
}

/* Every server is admitted anew, so that a review also starts those that have failed or were approved elsewhere. */
static void manage_take_effect(struct mcp_review *review)
{
    struct run *run = review->member->run;
    if (run_stop_reason(run))
        return;
    review->awaits_list = true;
    mcp_waiter_add(run, &review->waiter);
    mcp_roster_admit(run);
}

static void manage_finished(struct action *action, const struct error *failure)
{
    if (failure)
        manage_end_review(action->owner, failure);
    else
        manage_take_effect(action->owner);
}

static void manage_on_proposal(void *context, struct message *reply, const struct error *failure)
{
    static const struct action_ops ops = {
        .perform = manage_perform, .describe = manage_describe, .finished = manage_finished};
    struct mcp_review *review = context;
    const struct mcp_member *member = review->member;
    json_free_variable(&review->proposal);
    review->proposal = json_copy(reply->json);
    if (!failure && json_get(review->proposal, "pin")) {
        const char *url = json_string(member->declared, "url");
        review->action = (struct action){.ops = &ops, .owner = review, .origin.who = BY_PERSON};
        action_add(&review->action, (struct effect){.kind = EFFECT_PIN, .text = member->name, .server_url = url});
        action_submit(run_actions(member->run), &review->action);
    } else if (failure || json_get(review->proposal, "outcome")) {
        manage_end_review(review, failure);
    } else {
        manage_take_effect(review);
    }
}

/* A proposal has an `outcome` if nothing is left to approve after it. */
static void manage_on_wake(void *context, int detail)
{
    (void)detail;
    struct mcp_review *review = context;
    const struct mcp_member *member = review->member;
    bool complete = json_get(review->proposal, "outcome") != NULL;
    if (run_stop_reason(member->run) || member->asking || (member->state == MCP_STARTING && !complete))
        return;
    review->awaits_list = false;
    mcp_waiter_remove(member->run, &review->waiter);
    struct error err = member->failure;
    if (member->state == MCP_FAILED)
        error_format_prefix(&err, "the launch of %s is approved, but it listed no tools", member->name);
    if (!complete && member->state == MCP_READY)
        mcp_ask(member->run, member, message_new("mcp_propose_tools"), manage_on_proposal, review);
    else
        manage_end_review(review, complete ? NULL : &err);
}

/* One at a time, since the person answers. */
static void manage_begin_review(struct mcp_member *member)
{
    struct mcp_review *review = &run_parts(member->run)->mcp->review;
    if (review->member && !review->awaits_list) {
        events_notice(run_events(member->run), "info", "Answer the request about %s first.", review->member->name);
        return;
    }
    mcp_waiter_remove(member->run, &review->waiter);
    json_free_variable(&review->proposal);
    *review = (struct mcp_review){.member = member, .waiter = {.wake = manage_on_wake, .context = review}};
    mcp_ask(member->run, member, message_new("mcp_propose_launch"), manage_on_proposal, review);
}

static void manage_on_changed(void *run, struct message *reply, const struct error *failure)
{
    (void)reply;
    manage_conclude(run, NULL, failure);
}

static void manage_on_planned(void *run, struct message *reply, const struct error *failure)
{
    struct mcp_member *reviewed = mcp_member_at(run, (size_t)json_integer(reply->json, "review", -1));
    const cJSON *event = json_get(reply->json, "event");
    struct error err;
    if (json_get(reply->json, "list"))
        peer_send(run_client(run), json_get(reply->json, "list"), VIEW(""));
    if (reviewed)
        manage_begin_review(reviewed);
    else if (!event)
        manage_conclude(run, NULL, failure);
    else if (events_record(run_events(run), json_copy(event), &err))
        mcp_ask(run, NULL, json_copy(json_get(reply->json, "change")), manage_on_changed, run);
    else
        run_fail(run, &err);
}

void mcp_manage_serve(struct run *run, const cJSON *op)
{
    if (options_are_about_mcp(run_options(run)))
        mcp_roster_warn(run);
    cJSON *query = message_new("mcp_manage");
    json_set(query, "op", json_copy(op));
    mcp_ask(run, NULL, query, manage_on_planned, run);
}
