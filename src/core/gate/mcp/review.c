#include "core/gate/mcp/review.h"

#include "core/decide/action_events.h"
#include "core/gate/mcp/roster.h"
#include "core/gate/mcp/standing.h"

#include <stdlib.h>
#include <string.h>

#define MAX_SHOWN MIB(4)

struct mcp_review {
    struct action action;
    struct mcp_member *member;
    enum { OF_LAUNCH, AWAITING_LIST, OF_TOOLS } stage;
    struct mcp_pin proposal;
    cJSON *shown; /* the pinned texts before and after; the client shows their difference */
    struct mcp_waiter waiter;
};

static void review_free(struct mcp_review *review)
{
    review->member->review = NULL;
    mcp_roster_forget(review->member->run, &review->waiter);
    mcp_pin_free(&review->proposal);
    json_free_variable(&review->shown);
    free(review);
}

static void review_fail(struct mcp_review *review, const struct error *failure)
{
    struct run *run = review->member->run;
    review_free(review);
    if (!run_is_headless(run)) {
        if (failure->kind != ERROR_REJECTED && failure->kind != ERROR_INTERRUPTED && failure->kind != ERROR_DENIED)
            events_error(run_events(run), 0, failure);
    } else if (failure->kind == ERROR_TIMEOUT || failure->kind == ERROR_LIMIT) {
        run_end(run, "error", STATUS_ERROR, failure);
    } else {
        run_fail(run, failure);
    }
}

static void review_succeed(struct mcp_review *review)
{
    struct run *run = review->member->run;
    size_t count = review->proposal.definitions.count;
    AUTO_FREE char *text =
        string_format("The MCP server %s is approved with %zu tool%s, as pin %.12s.", review->member->declared->name,
                      count, count == 1 ? "" : "s", mcp_pin_hash(&review->proposal).hex);
    review_free(review);
    if (!run_is_headless(run)) {
        events_notice(run_events(run), "info", "%s", text);
        return;
    }
    run_set_output(run, text);
    run_end(run, "done", STATUS_DONE, NULL);
}

static void review_describe(struct action *action, cJSON *request)
{
    const struct mcp_review *review = action->owner;
    cJSON *pinned = json_set(request, "pinned", json_copy(review->shown));
    json_set_bool(pinned, "from_repository", review->member->declared->from_repository);
}

cJSON *mcp_review_event(const struct action *action, const char *name, bool from_repository, const char *change,
                        const char *launch)
{
    cJSON *event = action ? action_event(action, EVENT_MCP_PIN) : event_new(EVENT_MCP_PIN);
    json_set_string(event, "name", name);
    json_set_string(event, "source", from_repository ? "repository" : "user");
    json_set_string(event, "change", change);
    json_set_string(event, "launch", launch);
    return event;
}

static void review_perform(struct action *action)
{
    const struct mcp_review *review = action->owner;
    const struct mcp_server *server = review->member->declared;
    struct run *run = action->run;
    cJSON *event = mcp_review_event(action, server->name, server->from_repository,
                                    review->stage == OF_LAUNCH ? "launch" : "tools", review->proposal.launch.hex);
    json_set_string(event, "pin", mcp_pin_hash(&review->proposal).hex);
    if (!action->approved)
        review_describe(action, event);
    struct error err;
    bool saved = events_record(run_events(run), event, &err) &&
                 mcp_pin_save(&review->proposal, run_folders(run), run_root(run), server, &err);
    action_finish(action, saved ? NULL : &err);
}

static void review_await_list(struct mcp_review *review)
{
    review->stage = AWAITING_LIST;
    mcp_roster_wait(review->member->run, &review->waiter);
    mcp_roster_admit(review->member);
}

static void review_finished(struct action *action, const struct error *failure)
{
    struct mcp_review *review = action->owner;
    if (failure) {
        review_fail(review, failure);
    } else if (review->stage == OF_LAUNCH) {
        review_await_list(review);
    } else {
        mcp_roster_admit(review->member);
        review_succeed(review);
    }
}

static void review_submit(struct mcp_review *review)
{
    static const struct action_ops ops = {
        .perform = review_perform, .describe = review_describe, .finished = review_finished};
    const struct mcp_server *server = review->member->declared;
    review->action = (struct action){.ops = &ops, .owner = review, .origin.who = BY_PERSON};
    action_add(&review->action, (struct effect){.kind = EFFECT_PIN, .text = server->name, .server_url = server->url});
    action_submit(run_actions(review->member->run), &review->action);
}

static bool review_propose_tools(struct mcp_review *review, struct error *err)
{
    const struct mcp_status *status = &review->member->status;
    struct strings *definitions = &review->proposal.definitions;
    json_free_variable(&review->shown);
    review->shown = json_new_object();
    json_set_strings(review->shown, "tools_before", definitions);
    strings_free(definitions);
    size_t size = 0;
    for (size_t i = 0; i < status->count; i++) {
        strings_add(definitions, status->tools[i].text);
        size += strlen(status->tools[i].text);
    }
    json_set_strings(review->shown, "tools", definitions);
    return size <= MAX_SHOWN ||
           error_set(err, ERROR_LIMIT, "the tools of %s take more than %zu MiB, which is too much to review",
                     review->member->declared->name, MAX_SHOWN >> 20);
}

static void review_on_wake(void *context, int detail)
{
    (void)detail;
    struct mcp_review *review = context;
    const struct mcp_member *member = review->member;
    if (run_stop_reason(member->run)) {
        review_free(review);
        return;
    }
    if (member->link && member->status.state == MCP_STARTING)
        return;
    mcp_roster_forget(member->run, &review->waiter);
    review->stage = OF_TOOLS;
    struct digest before = mcp_pin_hash(&review->proposal);
    struct error err = member->status.failure;
    if (member->status.state == MCP_FAILED)
        error_format_prefix(&err, "the launch of %s is approved, but it listed no tools", member->declared->name);
    if (member->status.state != MCP_READY || !review_propose_tools(review, &err)) {
        review_fail(review, &err);
    } else if (review->proposal.listed && string_equal(before.hex, mcp_pin_hash(&review->proposal).hex)) {
        review_succeed(review);
    } else {
        review->proposal.listed = true;
        review_submit(review);
    }
}

static void review_propose_launch(struct mcp_review *review)
{
    struct mcp_pin *pin = &review->proposal;
    AUTO_BUF struct buf text = {0};
    mcp_launch_write(&text, review->member->declared);
    review->shown = json_new_object();
    json_set_string(review->shown, "launch_before", pin->launch_text);
    json_set_string(review->shown, "launch", buf_string(&text));
    string_replace(&pin->launch_text, buf_string(&text));
    pin->launch = digest_of(buf_view(&text));
    pin->listed = false;
}

void mcp_review_begin(struct mcp_member *member)
{
    struct run *run = member->run;
    const struct mcp_member *other;
    for (size_t i = 0; (other = mcp_roster_member(run, i)); i++) {
        if (other->review && other->review->stage != AWAITING_LIST) {
            events_notice(run_events(run), "info", "Answer the request about %s first.", other->declared->name);
            return;
        }
        if (other->review)
            review_free(other->review);
    }
    struct mcp_review *review = member->review = memory_new(1, sizeof *review);
    *review = (struct mcp_review){.member = member, .waiter = {.wake = review_on_wake, .context = review}};
    struct error why;
    enum mcp_standing standing = mcp_standing_of(&review->proposal, run, member->declared, &why);
    if (standing == MCP_DISABLED) {
        review_fail(review, &why);
    } else if (standing == MCP_APPROVED) {
        review_await_list(review);
    } else {
        review_propose_launch(review);
        review_submit(review);
    }
}
