#include "core/gate/changes/review.h"

#include "core/gate/agent.h"
#include "core/gate/changes/landing.h"
#include "core/gate/changes/reports.h"
#include "core/gate/changes/undo_steps.h"
#include "core/gate/commands/execution.h"
#include "core/gate/commands/launcher.h"
#include "core/gate/draft.h"

static struct draft_parts *review_parts(const struct run *run)
{
    return draft_parts(run_parts(run)->draft);
}

static void review_on_done(struct landing *landing, const struct error *failure)
{
    struct run *run = landing->action.run;
    struct draft_parts *parts = review_parts(run);
    if (parts->review == &landing->action) {
        parts->review = NULL;
        /* What the person has left out, or has refused, is not offered again until something changes. */
        if (landing->context || json_get(landing->description, "draft"))
            parts->due = failure && failure->kind == ERROR_STALE && landing->proposed;
    }
    if (!run_is_headless(run)) {
        /* A failure of the landing itself has been told already, and a denial is a violation. */
        if (failure && !landing->proposed && failure->kind != ERROR_INTERRUPTED)
            events_error(run_events(run), 0, failure);
    } else if (failure && run_options(run)->command == COMMAND_EXEC && error_status(failure) == STATUS_POLICY) {
        run_end(run, "policy", EXIT_NOT_RUN, failure);
    } else if (failure) {
        run_fail(run, failure);
    } else {
        if (!run_outcome(run)->output && !landing->context)
            run_set_output(run, buf_string(&landing->words));
        run_end(run, "done", run_outcome(run)->status, NULL);
    }
}

/* A headless client has a further op to send. */
static void review_on_looked(struct landing *landing, const struct error *failure)
{
    if (failure)
        run_fail(landing->action.run, failure);
}

/* Takes `op`. */
static void review_start(struct run *run, cJSON *op, bool changes)
{
    struct landing landing = {.kind = LANDING_DRAFT, .action.origin.who = BY_PERSON, .done = review_on_done};
    landing.context = json_get(op, "offer") ? run : NULL;
    if (!changes && json_true(op, "more"))
        landing.done = review_on_looked;
    if (changes)
        landing.action.origin.step = undo_start_step(run, json_is(op, "type", "land") ? "the draft" : "your edit");
    cJSON *order = message_new("draft");
    json_set(order, "op", op);
    landing_start(run, &landing, order, VIEW(""));
    if (changes)
        review_parts(run)->review = actions_first(run_actions(run));
}

void review_serve(struct run *run, const cJSON *op)
{
    struct error err;
    if (undo_check_idle(run, &err))
        review_start(run, json_copy(op), true);
    else
        events_error(run_events(run), 0, &err);
}

void review_serve_query(struct run *run, const cJSON *op)
{
    review_start(run, json_copy(op), false);
}

void review_withdraw(struct run *run)
{
    struct draft_parts *parts = review_parts(run);
    bool waits = parts->review && !parts->review->permit &&
                 (parts->review->request || ((struct landing *)parts->review->owner)->context);
    if (waits)
        action_stop(parts->review);
    parts->due |= (run_mode(run) == MODE_DRAFT || (waits && run_mode(run) != MODE_PLAN)) && !run_is_headless(run);
}

static void review_offer(struct run *run)
{
    cJSON *op = message_new("land");
    json_set_bool(op, "offer", true);
    review_parts(run)->due = false;
    review_start(run, op, true);
}

void review_offer_if_due(struct run *run)
{
    struct agent *agent = agents_find(run, NULL);
    bool prompted = agent && agent_turn(agent)->queue.count;
    if (!run_stop_reason(run) && review_parts(run)->due && !run_is_headless(run) && !run_parts(run)->switching &&
        !prompted && undo_check_idle(run, NULL))
        review_offer(run);
}

void review_end_run(struct run *run, const char *stop_reason, int status, const struct error *failure)
{
    bool awaited = run_mode(run) == MODE_DRAFT && run_options(run)->wait_for_approver;
    if (!string_equal(stop_reason, "done") || run_stop_reason(run) || !(review_parts(run)->due || awaited)) {
        run_end(run, stop_reason, status, failure);
        return;
    }
    run_outcome(run)->status = status;
    review_offer(run);
}

/* The screen shows conflicts by itself. */
static void review_warn(struct run *run, struct view words)
{
    if (options_need_model(run_options(run)))
        agent_warn(agents_find(run, NULL), words);
    else
        events_notice(run_events(run), "warning", "%.*s", VIEW_ARGS(words));
}

static bool review_hear(struct run *run, const struct message *notice)
{
    struct draft_parts *parts = review_parts(run);
    if (message_is(notice, "contested")) {
        review_warn(run, buf_view(&notice->body));
        return true;
    }
    if (!message_is(notice, "draft"))
        return message_is(notice, "content") && reports_take_content(run, notice);
    if (json_true(notice->json, "revised") && (!parts->review || parts->review->request))
        review_withdraw(run);
    cJSON *event = event_new(EVENT_DRAFT);
    json_copy_members(event, notice->json,
                      (const char *const[]){"id", "serial", "reset", "more", "changes", "gone", "files", "ignored",
                                            "git", "paused", NULL});
    events_emit(run_events(run), event, VIEW(""));
    return true;
}

static void review_on_salvaged(struct landing *landing, const struct error *failure)
{
    (void)failure;
    *(bool *)landing->context = true;
}

/* For `holdfast undo` the newest step must stay the one that the person means. */
void review_salvage(struct run *run)
{
    const cJSON *job = NULL;
    if (!drafts_are_used(run) || run_mode(run) == MODE_PLAN || run_options(run)->command == COMMAND_UNDO)
        return;
    cJSON_ArrayForEach(job, json_array(review_parts(run)->configured.json, "abandoned")) {
        bool done = false;
        struct landing landing = {.kind = LANDING_COMMAND, .done = review_on_salvaged, .context = &done};
        landing.action.origin.step = undo_start_step(run, "a recovered job");
        cJSON *order = message_new("salvage");
        json_set(order, "job", json_copy(job));
        landing_start(run, &landing, order, VIEW(""));
        while (!done)
            loop_turn(run_loop(run));
        review_enter(run);
    }
}

void review_enter(struct run *run)
{
    struct agent *agent = options_need_model(run_options(run)) ? agents_find(run, NULL) : NULL;
    review_parts(run)->hear = review_hear;
    review_parts(run)->run = run;
    draft_use(run_parts(run)->draft, agent ? agent_conversation(agent)->id : "exec", !drafts_are_used(run),
              !run_is_headless(run) || run_options(run)->wait_for_approver);
}

void review_describe(struct run *run, cJSON *result)
{
    AUTO_MESSAGE struct message reply = {0};
    if (run_parts(run)->draft && review_parts(run)->hear &&
        draft_await(run_parts(run)->draft, &reply, message_new("draft_summary"), VIEW(""), &(struct error){0}))
        json_copy_members(result, reply.json, (const char *const[]){"draft", "draft_output", NULL});
    landing_mask_git(run, json_get(result, "draft"));
}
