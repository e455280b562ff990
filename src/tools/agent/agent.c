#include "tools/agent/agent.h"

#include "core/os/attempts.h"
#include "core/proto/event.h"
#include "tools/agent/calls.h"
#include "tools/agent/compaction.h"
#include "tools/agent/model.h"
#include "tools/agent/prompt.h"
#include "tools/agent/recall.h"
#include "tools/agent/repetition.h"

#include <stdlib.h>

/* A model that is cut off this many times in a row is not going to fit. */
enum { MAX_CUT_OFFS = 3 };
/* A compaction that buys fewer answers than this has not helped, and a turn gets only so many of those in a row. */
enum { ROOMY_ANSWERS = 3, MAX_CRAMPED = 3 };

struct turn {
    struct buf output; /* the last answer */
    bool refused;
    bool acted; /* the model has made a call */
    bool empty; /* the last answer had nothing in it */
    struct repetition repetition;
    int cramped; /* compactions in a row, with few answers after each */
    int answers; /* since the last of them */
};

static const struct entry *agent_record(struct agent *agent, struct entry *entry)
{
    if (entry->kind != ENTRY_SYSTEM && entry->kind != ENTRY_ASSISTANT) {
        if (agent->link.mode && !string_equal(agent->link.mode, agent->told_mode))
            prompt_write_mode(&entry->text, agent->link.mode);
        string_replace(&agent->told_mode, agent->link.mode);
        buf_append(&entry->text, buf_view(&agent->link.news));
        buf_free(&agent->link.news);
    }
    const struct entry *added = history_append(&agent->history, entry);
    AUTO_JSON cJSON *event = event_new(EVENT_HISTORY);
    AUTO_BUF struct buf body = {0};
    history_entry_write(&body, added);
    link_send(&agent->link, event, buf_view(&body));
    return added;
}

static bool begin_conversation(struct agent *agent, struct error *err)
{
    AUTO_ENTRY struct entry system = {.kind = ENTRY_SYSTEM};
    if (!prompt_write_system(&system.text, &agent->link, err))
        return false;
    AUTO_JSON cJSON *tools = calls_offer(agent);
    json_write(&system.opaque, tools);
    agent_record(agent, &system);
    recall_tools(agent);
    return true;
}

static void record_prompt(struct agent *agent, enum entry_kind kind, const cJSON *request)
{
    struct entry prompt = {.kind = kind};
    buf_append_string(&prompt.text, json_text(request, "text"));
    if (json_string(request, "note"))
        buf_format(&prompt.text, "\n\n[Holdfast: %s]", json_text(request, "note"));
    agent_record(agent, &prompt);
}

/* Strict chat templates refuse a user's message after anything but an answer, so every turn ends with one. */
static void record_early_end(struct agent *agent, struct view said, const struct error *cause)
{
    struct entry entry = {.kind = ENTRY_ASSISTANT};
    buf_append(&entry.text, said);
    buf_format(&entry.text, "%s[Holdfast: %s]", said.len > 0 ? "\n\n" : "",
               cause->kind == ERROR_INTERRUPTED ? "the developer interrupted this turn." : "this turn ended early.");
    agent_record(agent, &entry);
}

static const struct entry *record_answer(struct agent *agent, struct turn *turn, struct answer *answer)
{
    struct entry *entry = &answer->entry;
    entry->kind = ENTRY_ASSISTANT;
    turn->refused = answer->finish == FINISH_REFUSED;
    buf_truncate(&turn->output, 0);
    buf_append(&turn->output, buf_view(&entry->text));
    turn->acted |= entry->call_count > 0;
    turn->empty = entry->call_count == 0 && view_trim(buf_view(&entry->text)).len == 0;
    if (turn->empty) {
        if (answer->finish == FINISH_COMPLETE && turn->acted)
            link_warn(&agent->link, "The model's answer was empty.");
        /* Several APIs refuse a history with an empty message in it. */
        buf_append_string(&entry->text, "[Holdfast: this answer was empty.]");
    }
    return agent_record(agent, entry);
}

/* `last` is the step's last result, not yet recorded. A warning goes to the model with it. */
static bool check_progress(struct agent *agent, struct turn *turn, size_t count, const struct entry *last,
                           struct error *err)
{
    if (agent->link.polling)
        turn->repetition = (struct repetition){0};
    agent->link.polling = false;
    const struct entry *answer = &agent->history.entries[agent->history.count - count];
    int rounds = repetition_note(&turn->repetition, answer, last);
    int limit = repetition_limit(answer, last);
    if (rounds >= limit)
        return error_set(err, ERROR_LIMIT,
                         "stopped, because the model made the same calls with the same results %d times in a row; tell "
                         "it what to try instead",
                         rounds);
    if (rounds >= limit - REPETITION_WARNINGS) {
        link_warn(&agent->link, "The model is repeating itself, and will be stopped if it goes on.");
        buf_format(&agent->link.news,
                   "\n\n[Holdfast: you have made the same calls with the same results %d times. Try something else, or "
                   "say what is in your way. At %d the turn is stopped.]",
                   rounds, limit);
    }
    return true;
}

/* Records one result for each call, even once the turn has to end. */
static bool answer_calls(struct agent *agent, struct turn *turn, const struct call *calls, size_t count,
                         enum finish finish, struct error *err)
{
    bool going = link_may_continue(&agent->link, err);
    for (size_t i = 0; i < count; i++) {
        struct entry result = {0};
        if (going)
            going = call_perform(&result, agent, &calls[i], finish, err);
        else
            call_skip(&result, &calls[i], err);
        if (going && i + 1 == count)
            going = check_progress(agent, turn, count, &result, err);
        agent_record(agent, &result);
    }
    return going;
}

static bool check_finish(enum finish finish, struct error *err)
{
    switch (finish) {
    case FINISH_COMPLETE:
        return true;
    case FINISH_CUT_OFF:
        return error_set(err, ERROR_LIMIT,
                         "the answer was cut off by the model's output token limit; ask it to go on in smaller steps");
    case FINISH_REFUSED:
        break;
    }
    return error_set(err, ERROR_FAILED, "the model or its provider refused to answer");
}

/* For when entries leave the window: what the model had read, and the mode that it was told, may have gone with them.
 */
static void forget_context(struct agent *agent)
{
    map_free(&agent->seen, free);
    context_forget(&agent->context);
    string_replace(&agent->told_mode, NULL);
    agent->fill = (struct fill){0};
}

static bool agent_compact(struct agent *agent, struct compaction how, struct error *err)
{
    AUTO_ENTRY struct entry summary = {0};
    if (!compaction_run(&summary, agent, how, err))
        return false;
    forget_context(agent);
    agent_record(agent, &summary);
    return true;
}

/* If not even a summary fitted, another would not either, so that is trimmed. */
static bool make_room(struct agent *agent, struct turn *turn, enum compaction_reason reason, struct error *err)
{
    struct compaction how = {.reason = reason, .trim = turn->cramped > 0 && turn->answers == 0, .in_turn = true};
    turn->cramped++;
    turn->answers = 0;
    return agent_compact(agent, how, err);
}

static void take_queued(struct agent *agent, struct turn *turn)
{
    AUTO_JSON cJSON *request = message_new("queued");
    AUTO_MESSAGE struct message reply = {0};
    struct error none;
    while (agent->link.queued && link_request(&agent->link, &reply, request, VIEW(""), &none)) {
        context_add_news(&agent->context, &agent->link, json_text(reply.json, "text"), VIEW(""));
        record_prompt(agent, ENTRY_INTERJECTION, reply.json);
        turn->repetition = (struct repetition){0};
    }
}

/* Compacts before the context fills, and again if it overflows all the same. */
static bool next_answer(struct agent *agent, struct turn *turn, struct answer *answer, struct error *err)
{
    if (turn->answers >= ROOMY_ANSWERS)
        turn->cramped = 0;
    if (turn->cramped == 0 && compaction_is_due(agent) && compaction_is_possible(&agent->history) &&
        !make_room(agent, turn, COMPACTION_FULL, err))
        return false;
    for (;;) {
        take_queued(agent, turn);
        enum asked asked = model_ask(agent, answer, err);
        turn->answers += asked == ASKED_ANSWERED;
        if (asked != ASKED_OVERFLOWED || turn->cramped == MAX_CRAMPED || !compaction_is_possible(&agent->history))
            return asked == ASKED_ANSWERED;
        history_entry_free(&answer->entry);
        *answer = (struct answer){0};
        if (!make_room(agent, turn, COMPACTION_OVERFLOW, err))
            return false;
    }
}

/* Some models have nothing to add once their calls are done, but a turn with neither calls nor words did nothing. */
static bool check_said(const struct turn *turn, struct error *err)
{
    return !turn->empty || turn->acted ||
           error_set(err, ERROR_FAILED, "the model's answer was empty; try again, or try another model");
}

/* The turn loop. How long it may go on is the gate's to say: it refuses a request once a budget is spent. */
static bool agent_converse(struct agent *agent, struct turn *turn, struct error *err)
{
    for (int cut_offs = 0;;) {
        struct answer answer = {0};
        if (!calls_renew_offer(agent, err) || !next_answer(agent, turn, &answer, err)) {
            record_early_end(agent, buf_view(&answer.entry.text), err);
            history_entry_free(&answer.entry);
            return false;
        }
        const struct entry *said = record_answer(agent, turn, &answer);
        if (said->call_count == 0)
            return check_finish(answer.finish, err) && check_said(turn, err);
        cut_offs = answer.finish == FINISH_CUT_OFF ? cut_offs + 1 : 0;
        bool last = turn->refused || cut_offs == MAX_CUT_OFFS;
        if (!answer_calls(agent, turn, said->calls, said->call_count, answer.finish, err) ||
            (last && !check_finish(answer.finish, err))) {
            record_early_end(agent, VIEW(""), err);
            return false;
        }
    }
}

static const char *stop_reason(const struct turn *turn, const struct error *failure)
{
    if (failure->kind == ERROR_INTERRUPTED)
        return "interrupted";
    if (failure->kind == ERROR_LIMIT)
        return "limit";
    if (failure->kind == ERROR_DENIED)
        return "policy";
    return turn->refused ? "refusal" : "error";
}

static bool compact_on_request(struct agent *agent, const char *focus, struct error *err)
{
    if (!compaction_is_possible(&agent->history))
        return error_set(err, ERROR_USAGE, "there is nothing to compact yet");
    return agent_compact(agent, (struct compaction){.reason = COMPACTION_ASKED, .focus = focus}, err);
}

static bool answer_prompt(struct agent *agent, struct turn *turn, const struct message *request, struct error *err)
{
    context_add_news(&agent->context, &agent->link, json_text(request->json, "text"), buf_view(&request->body));
    if (agent->history.count == 0 && !begin_conversation(agent, err))
        return false;
    record_prompt(agent, ENTRY_USER, request->json);
    return agent_converse(agent, turn, err);
}

static void serve_turn(struct agent *agent, const struct message *request)
{
    struct turn turn = {0};
    struct error err = {0};
    for (struct entry missing = {0}; recall_next_missing(&missing, &agent->history);)
        agent_record(agent, &missing);
    const char *focus = json_string(request->json, "compact");
    bool done = focus ? compact_on_request(agent, focus, &err) : answer_prompt(agent, &turn, request, &err);
    AUTO_JSON cJSON *report = message_new("turn_done");
    json_set_string(report, "stop_reason", done ? "done" : stop_reason(&turn, &err));
    json_set_view(report, "output", buf_view(&turn.output));
    if (!done)
        message_set_error(report, &err);
    link_send(&agent->link, report, VIEW(""));
    buf_free(&turn.output);
}

static void serve_rewind(struct agent *agent, const cJSON *request)
{
    AUTO_JSON cJSON *event = event_new(EVENT_HISTORY);
    AUTO_BUF struct buf body = {0};
    history_rewind(&agent->history, &body, json_integer(request, "turns", 0));
    link_send(&agent->link, event, buf_view(&body));
    forget_context(agent);
}

/* `holdfast trust` tries this process's confinement. */
static void serve_attempt(struct agent *agent, const cJSON *aims)
{
    AUTO_JSON cJSON *reply = message_reply(attempts_make(aims), NULL);
    link_send(&agent->link, reply, VIEW(""));
}

static void agent_serve_request(struct agent *agent, const struct message *request)
{
    if (message_is(request, "recall"))
        recall_entry(agent, buf_view(&request->body));
    else if (message_is(request, "forget"))
        recall_forget(agent);
    else if (message_is(request, "rewind"))
        serve_rewind(agent, request->json);
    else if (message_is(request, "attempt"))
        serve_attempt(agent, request->json);
    else
        serve_turn(agent, request);
}

static bool agent_confine(struct agent *agent)
{
    struct error err = {0};
    digest_prepare();
    bool confined = agent->parts->confine(ROLE_AGENT, &err);
    AUTO_JSON cJSON *ready = message_new("ready");
    json_set_bool(ready, "confined", confined);
    if (!confined)
        message_set_error(ready, &err);
    link_send(&agent->link, ready, VIEW(""));
    return confined;
}

void agent_serve(struct channel *channel, const struct agent_parts *parts)
{
    struct agent agent = {.parts = parts, .link = {.channel = channel}};
    if (!agent_confine(&agent))
        return;
    AUTO_MESSAGE struct message request = {0};
    while (link_await_turn(&agent.link, &request))
        agent_serve_request(&agent, &request);
    agent_history_free(&agent.history);
    context_forget(&agent.context);
    strings_free(&agent.link.touched);
    map_free(&agent.seen, free);
    json_free_variable(&agent.tools);
    json_free_variable(&agent.link.settings);
    jobs_forget(&agent.link.jobs);
    free(agent.told_mode);
    free(agent.link.mode);
    buf_free(&agent.link.news);
}
