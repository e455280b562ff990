#include "core/gate/person/conversation.h"

#include "core/gate/changes/review.h"
#include "core/gate/changes/rewind.h"
#include "core/gate/changes/undo_steps.h"
#include "core/gate/client.h"
#include "core/gate/person/records.h"
#include "core/gate/turns.h"
#include "core/os/ids.h"

#define MAX_BACKLOG KIB(256)

void conversations_begin(struct run *run)
{
    const char *resumed = run_options(run)->resume;
    const char *first = view_of(resumed).len ? resumed : run_id(run);
    for (struct agent *agent = run_parts(run)->agents; agent; agent = agent_next(agent))
        agent_conversation(agent)->id = agent_number(agent) == 1 ? string_copy(first) : ids_new();
}

const char *conversations_first_id(const struct run *run)
{
    struct agent *first = agents_find(run, NULL);
    return first ? agent_conversation(first)->id : run_id(run);
}

void conversations_continue(struct run *run)
{
    const struct agent *agent = run_stop_reason(run) ? NULL : run_parts(run)->switching;
    bool behind = agent && agent_backlog(agent) + peer_backlog(run_client(run)) > MAX_BACKLOG;
    if (run_parts(run)->records)
        peer_pause(worker_peer(run_parts(run)->records), behind);
}

/* Begins a new part of the journal, and clears what the agent, the ui and undo hold of the last conversation. */
static void conversation_enter(struct agent *agent, const cJSON *report)
{
    struct conversation *conversation = agent_conversation(agent);
    AUTO_FREE char *id = string_format("%.64s", json_text(report, "id"));
    string_replace(&conversation->id, id);
    conversation->committed = true;
    cJSON *event = event_new(EVENT_SESSION);
    json_set_string(event, "session_id", conversation->id);
    json_set_integer(event, "agent", agent_number(agent));
    json_set_integer(event, "part", ++conversation->part);
    json_set_bool(event, "resumed", json_true(report, "resumed"));
    events_emit(run_events(agent_run(agent)), event, VIEW(""));
    agent_deliver(agent, message_new("forget"), VIEW(""), CONTENT_OWN);
    undo_enter_conversation(agent, NULL);
    turns_forget(agent);
    review_enter(agent_run(agent));
}

/* A stored event stays wrapped in `past`, so that no client can take it for something that is happening. */
static bool conversation_on_report(void *agent, struct message *report)
{
    if (message_is(report, "enter"))
        conversation_enter(agent, report->json);
    else if (message_is(report, "recall"))
        agent_deliver(agent, message_new("recall"), buf_view(&report->body), CONTENT_OWN);
    else if (message_is(report, "past") || message_is(report, "conversation_list"))
        peer_send(run_client(agent_run(agent)), report->json, buf_view(&report->body));
    else
        return false;
    conversations_continue(agent_run(agent));
    return true;
}

static void conversation_on_done(void *agent, struct message *reply, const struct error *failure)
{
    struct run *run = agent_run(agent);
    if (failure && agent_conversation(agent)->committed)
        run_fail(run, failure);
    else
        records_report(run, reply, failure);
    if (json_array(reply->json, "turns"))
        undo_enter_conversation(agent, reply->json);
    if (json_integer(reply->json, "last_turn", 0) > agent_turn(agent)->number)
        agent_turn(agent)->number = json_integer(reply->json, "last_turn", 0);
    agent_conversation(agent)->committed = false;
    run_parts(run)->switching = NULL;
    conversations_continue(run);
    turns_release(run);
    clients_release(run);
}

static void conversation_switch(struct agent *agent, const char *type, const char *argument)
{
    static const struct order_handlers handlers = {conversation_on_done, conversation_on_report};
    struct run *run = agent_run(agent);
    run_parts(run)->switching = agent;
    turns_hold(run);
    clients_hold(run);
    worker_query(records_worker(run), records_query(agent, type), view_of(argument), &handlers, agent);
}

void conversations_start(struct run *run)
{
    struct agent *agent = agents_find(run, NULL);
    if (!run_options(run)->resume)
        return;
    agent_conversation(agent)->committed = *run_options(run)->resume != '\0';
    conversation_switch(agent, "resume", run_options(run)->resume);
}

void conversation_serve(struct run *run, const cJSON *op)
{
    struct error err;
    if (!undo_check_idle(run, &err))
        events_error(run_events(run), 0, &err);
    else if (agents_find(run, op))
        conversation_switch(agents_find(run, op), json_text(op, "type"), json_text(op, "argument"));
}
