#include "core/gate/mcp/review.h"

#include "core/gate/mcp/overview.h"
#include "core/gate/mcp/roster.h"
#include "core/gate/state.h"

#include <stdlib.h>
#include <string.h>

#define MAX_SHOWN MIB(4)

struct mcp_review {
    struct action action;
    struct run *run;
    const struct mcp_server *server;
    enum { OF_LAUNCH, AWAITING_LIST, OF_TOOLS } stage;
    struct mcp_pin proposal;
    cJSON *items; /* what the person is shown: each has a title, and a text before, after or both */
    struct watch *next_step;
};

void mcp_review_free(struct run *run)
{
    struct mcp_review *review = run->mcp_review;
    if (!review)
        return;
    run->mcp_review = NULL;
    watch_cancel(&review->next_step);
    mcp_pin_free(&review->proposal);
    json_free_variable(&review->items);
    free(review);
}

static void fail(struct run *run, const struct error *failure)
{
    mcp_review_free(run);
    if (!run_is_headless(run)) {
        if (failure->kind != ERROR_REJECTED && failure->kind != ERROR_INTERRUPTED && failure->kind != ERROR_DENIED)
            events_error(run_events(run), 0, failure);
    } else if (failure->kind == ERROR_TIMEOUT || failure->kind == ERROR_LIMIT) {
        run_end(run, "error", STATUS_ERROR, failure);
    } else {
        run_fail(run, failure);
    }
}

static void succeed(struct mcp_review *review)
{
    struct run *run = review->run;
    size_t count = review->proposal.definitions.count;
    AUTO_FREE char *text =
        string_format("The MCP server %s is approved with %zu tool%s, as pin %.12s.", review->server->name, count,
                      count == 1 ? "" : "s", mcp_pin_hash(&review->proposal).hex);
    mcp_review_free(run);
    if (!run_is_headless(run)) {
        events_notice(run_events(run), "info", "%s", text);
        return;
    }
    run_set_output(run, text);
    run_end(run, "done", STATUS_DONE, NULL);
}

static cJSON *add_item(struct mcp_review *review, const char *title, const char *before, const char *after)
{
    cJSON *item = json_set(review->items, NULL, json_new_object());
    json_set_view(item, "title", view_of(title));
    json_set_string(item, "before", before);
    json_set_string(item, "after", after);
    return item;
}

static void describe(struct action *action, cJSON *request)
{
    const struct mcp_review *review = action->owner;
    json_set(request, "pinned", json_copy(review->items));
    if (review->server->from_repository)
        json_set_string(request, "warning",
                        "This server comes from the repository's " MCP_REPOSITORY_FILE ", not from your config. Its "
                        "name is the repository's own choice, even if your policy lists that name.");
    json_set_string(request, "once",
                    review->stage == OF_LAUNCH
                        ? "starts it, now and in later runs. Its tools are shown next."
                        : "offers these tools to the model. Their words are the server's claims, and grant nothing.");
}

static void perform(struct action *action)
{
    const struct mcp_review *review = action->owner;
    struct run *run = review->run;
    cJSON *event = action_event(action, EVENT_MCP_PIN);
    json_set_string(event, "name", review->server->name);
    json_set_string(event, "source", review->server->from_repository ? "repository" : "user");
    json_set_string(event, "change", review->stage == OF_LAUNCH ? "launch" : "tools");
    json_set_string(event, "launch", review->proposal.launch.hex);
    json_set_string(event, "pin", mcp_pin_hash(&review->proposal).hex);
    if (!action->approved)
        describe(action, event);
    struct error err;
    bool saved = events_record(run_events(run), event, &err) &&
                 mcp_pin_save(&review->proposal, run_folders(run), run->layout->roots[0].path, review->server, &err);
    action_finish(action, saved ? NULL : &err);
}

/* Starts the server if it is not running, and offers what is now pinned. */
static void take_effect(struct mcp_review *review)
{
    struct run *run = review->run;
    mcp_roster_open(run);
    mcp_roster_refresh(run);
    mcp_overview_announce(run, review->server->name);
}

static void finished(struct action *action, const struct error *failure)
{
    struct mcp_review *review = action->owner;
    if (failure) {
        fail(review->run, failure);
        return;
    }
    if (review->stage == OF_LAUNCH)
        review->stage = AWAITING_LIST;
    take_effect(review);
    if (review->stage == OF_TOOLS)
        succeed(review);
}

static void submit(struct mcp_review *review)
{
    static const struct action_ops ops = {.perform = perform, .describe = describe, .finished = finished};
    review->action = (struct action){.ops = &ops, .owner = review, .origin.who = BY_PERSON};
    action_add(&review->action,
               (struct effect){.kind = EFFECT_PIN, .text = review->server->name, .server_url = review->server->url});
    action_submit(run_actions(review->run), &review->action);
}

static const char *find_named(const struct strings *definitions, const char *name)
{
    for (size_t i = 0; i < definitions->count; i++)
        if (json_raw_is(json_raw_member(view_of(definitions->items[i]), "name"), name))
            return definitions->items[i];
    return NULL;
}

static void add_differences(struct mcp_review *review, const struct strings *before, const struct strings *after)
{
    for (size_t i = 0; i < after->count; i++) {
        if (strings_contain(before, after->items[i]))
            continue;
        AUTO_FREE char *name = mcp_overview_tool_name(after->items[i]);
        const char *earlier = find_named(before, name);
        AUTO_FREE char *title = string_format("%s tool %s", earlier ? "Changed" : "New", name);
        add_item(review, title, earlier, after->items[i]);
    }
    for (size_t i = 0; i < before->count; i++) {
        AUTO_FREE char *name = mcp_overview_tool_name(before->items[i]);
        AUTO_FREE char *title = string_format("Removed tool %s", name);
        if (!find_named(after, name))
            add_item(review, title, NULL, NULL);
    }
}

static bool propose_tools(struct mcp_review *review, const struct strings *listed, struct error *err)
{
    AUTO_STRINGS struct strings before = review->proposal.definitions;
    review->proposal.definitions = (struct strings){0};
    size_t size = 0;
    for (size_t i = 0; i < listed->count; i++) {
        struct buf text = {0};
        mcp_definition_write(&text, view_of(listed->items[i]));
        size += text.len;
        strings_take(&review->proposal.definitions, buf_take(&text));
        if (size > MAX_SHOWN)
            return error_set(err, ERROR_LIMIT, "the tools of %s take more than %zu MiB, which is too much to review",
                             review->server->name, MAX_SHOWN >> 20);
    }
    json_free_variable(&review->items);
    review->items = json_new_array();
    add_differences(review, &before, &review->proposal.definitions);
    if (!review->items->child && !review->proposal.listed)
        add_item(review, listed->count ? "Its tools are those that you approved before" : "It has no tools", NULL,
                 NULL);
    review->proposal.listed = true;
    return true;
}

static void explain_absence(struct error *err, struct mcp_review *review, const struct mcp_status *status)
{
    if (status) {
        *err = status->failure;
        error_format_prefix(err, "the launch of %s is approved, but it listed no tools", review->server->name);
        return;
    }
    CLEANUP(mcp_server_free) struct mcp_server ready = {0};
    AUTO_MCP_PIN struct mcp_pin pin = {0};
    if (mcp_standing_admit(&ready, &pin, review->run, review->server, err))
        error_format(err, ERROR_FAILED, "the MCP server %s was not started", review->server->name);
}

static void on_step(void *context, int detail)
{
    (void)detail;
    struct mcp_review *review = context;
    review->next_step = NULL;
    const struct mcp_status *status = mcp_roster_status(review->run, review->server->name);
    struct error err;
    if (run_stop_reason(review->run) || (status && status->state == MCP_STARTING))
        return;
    review->stage = OF_TOOLS;
    if (!status || status->state == MCP_FAILED) {
        explain_absence(&err, review, status);
        fail(review->run, &err);
    } else if (!propose_tools(review, &status->definitions, &err)) {
        fail(review->run, &err);
    } else if (review->items->child) {
        submit(review);
    } else {
        succeed(review);
    }
}

void mcp_review_wake(struct run *run)
{
    struct mcp_review *review = run->mcp_review;
    if (review && review->stage == AWAITING_LIST && !review->next_step)
        review->next_step = loop_timer(run_loop(run), 0, on_step, review);
}

bool mcp_review_concerns(const struct run *run, const struct mcp_server *server)
{
    return run->mcp_review && run->mcp_review->server == server;
}

static void propose_launch(struct mcp_review *review)
{
    struct mcp_pin *pin = &review->proposal;
    AUTO_FREE char *before = pin->launch_text;
    struct buf text = {0};
    mcp_launch_write(&text, review->server);
    pin->launch = digest_of(buf_view(&text));
    pin->launch_text = buf_take(&text);
    pin->listed = false;
    cJSON *item = add_item(review, before ? "Changed launch" : "Launch", before, pin->launch_text);
    json_set_bool(item, "whole", true);
}

void mcp_review_begin(struct run *run, const struct mcp_server *server)
{
    if (run->mcp_review && run->mcp_review->stage != AWAITING_LIST) {
        events_notice(run_events(run), "info", "Answer the request about %s first.", run->mcp_review->server->name);
        return;
    }
    mcp_review_free(run);
    struct mcp_review *review = run->mcp_review = memory_new(1, sizeof *review);
    *review = (struct mcp_review){.run = run, .server = server, .items = json_new_array()};
    struct error why;
    enum mcp_standing standing = mcp_standing_of(&review->proposal, run, server, &why);
    if (standing == MCP_DISABLED) {
        fail(run, &why);
    } else if (standing == MCP_APPROVED) {
        review->stage = AWAITING_LIST;
        take_effect(review);
    } else {
        propose_launch(review);
        submit(review);
    }
}
