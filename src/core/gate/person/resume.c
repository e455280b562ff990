#include "core/gate/person/resume.h"

#include "core/gate/changes/rewind.h"
#include "core/gate/changes/undo_steps.h"
#include "core/gate/client.h"
#include "core/gate/person/conversation.h"
#include "core/gate/person/records.h"
#include "core/gate/turns.h"
#include "core/os/file.h"

#include <stdlib.h>

#define MAX_BACKLOG KIB(256)

struct resumption {
    struct agent *agent;
    struct order *order; /* that is under way, or NULL */
    bool at_start;       /* a failure ends the run */
};

/* Begins a new part of the journal, and clears what the agent, the ui and undo hold of the last conversation. */
static void resume_turn_to_conversation(struct agent *agent)
{
    struct run *run = agent_run(agent);
    struct conversation *conversation = agent_conversation(agent);
    cJSON *event = event_new(EVENT_SESSION);
    json_set_string(event, "session_id", conversation->id);
    json_set_integer(event, "agent", agent_number(agent));
    json_set_integer(event, "part", ++conversation->part);
    json_set_bool(event, "resumed", conversation->lock >= 0);
    events_emit(run_events(run), event, VIEW(""));
    agent_deliver(agent, message_new("forget"), VIEW(""), CONTENT_OWN);
    undo_enter_conversation(agent, NULL);
    turns_forget(agent);
}

static void resume_start_anew(struct agent *agent)
{
    struct conversation *conversation = agent_conversation(agent);
    fd_close(&conversation->lock);
    free(conversation->id);
    conversation->id = folders_new_id();
    resume_turn_to_conversation(agent);
}

static void resume_end(struct run *run, const struct error *failure)
{
    AUTO_FREE struct resumption *resumption = run_parts(run)->resumption;
    run_parts(run)->resumption = NULL;
    records_pause(run, false);
    if (failure && resumption->at_start)
        run_fail(run, failure);
    else if (failure)
        events_error(run_events(run), 0, failure);
    turns_release(run);
    clients_release(run);
}

void resume_continue(struct run *run)
{
    const struct resumption *resumption = run_parts(run)->resumption;
    if (resumption)
        records_pause(run, agent_backlog(resumption->agent) + peer_backlog(run_client(run)) > MAX_BACKLOG);
}

/* A stored event stays wrapped in `past`, so that no client can take it for something that is happening. */
static bool resume_on_report(void *context, struct message *report)
{
    struct resumption *resumption = context;
    struct run *run = agent_run(resumption->agent);
    if (message_is(report, "recall"))
        agent_deliver(resumption->agent, message_new("recall"), buf_view(&report->body), CONTENT_OWN);
    else if (message_is(report, "past"))
        peer_send(run_client(run), report->json, buf_view(&report->body));
    else
        return false;
    resume_continue(run);
    return true;
}

/* The agent holds a part of the conversation. The prompts that wait were meant for the whole, so none is sent. */
static void resume_abandon(struct agent *agent, const struct error *failure)
{
    struct run *run = agent_run(agent);
    if (!run_parts(run)->resumption->at_start)
        resume_start_anew(agent);
    turns_hold(run);
    resume_end(run, failure);
    turns_interrupt(agent, "interrupted");
    turns_release(run);
}

static void resume_on_replayed(void *context, struct message *reply, const struct error *failure)
{
    const struct resumption *resumption = context;
    struct agent *agent = resumption->agent;
    if (failure) {
        resume_abandon(agent, failure);
        return;
    }
    if (json_integer(reply->json, "last_turn", 0) > agent_turn(agent)->number)
        agent_turn(agent)->number = json_integer(reply->json, "last_turn", 0);
    undo_enter_conversation(agent, reply->json);
    conversation_save(agent, NULL);
    events_notice(run_events(agent_run(agent)), "info", "Resumed conversation %s.", agent_conversation(agent)->id);
    resume_end(agent_run(agent), NULL);
}

static void resume_replay(struct resumption *resumption)
{
    static const struct order_handlers handlers = {resume_on_replayed, resume_on_report};
    resume_turn_to_conversation(resumption->agent);
    cJSON *query = message_new("replay");
    json_set_string(query, "id", agent_conversation(resumption->agent)->id);
    struct worker *worker = records_worker(agent_run(resumption->agent), RECORDS_CONVERSATIONS);
    resumption->order = worker_query(worker, query, VIEW(""), &handlers, resumption);
}

static bool resume_claim(struct agent *agent, const char *id, struct error *err)
{
    struct conversation *conversation = agent_conversation(agent);
    int lock = -1;
    if (string_equal(id, conversation->id))
        return error_set(err, ERROR_USAGE, "%s is this conversation", id);
    if (!conversation_lock(&lock, agent_run(agent), id, err))
        return false;
    fd_close(&conversation->lock);
    conversation->lock = lock;
    string_replace(&conversation->id, id);
    return true;
}

static void resume_on_found(void *context, struct message *reply, const struct error *failure)
{
    struct resumption *resumption = context;
    struct error err;
    resumption->order = NULL;
    if (failure || !resume_claim(resumption->agent, json_text(reply->json, "id"), &err))
        resume_end(agent_run(resumption->agent), failure ? failure : &err);
    else if (!resumption->at_start)
        resume_replay(resumption);
}

/* Nothing changes unless the whole conversation can be read. A NULL `prefix` means the newest. */
static void resume_find(struct agent *agent, const char *prefix, bool at_start)
{
    static const struct order_handlers handlers = {.done = resume_on_found};
    struct run *run = agent_run(agent);
    struct resumption *resumption = run_parts(run)->resumption = memory_new(1, sizeof *resumption);
    *resumption = (struct resumption){.agent = agent, .at_start = at_start};
    turns_hold(run);
    clients_hold(run);
    cJSON *query = message_new("find");
    json_set_string(query, "prefix", prefix);
    resumption->order =
        worker_query(records_worker(run, RECORDS_CONVERSATIONS), query, VIEW(""), &handlers, resumption);
}

static void resume_on_listed(void *run, struct message *reply, const struct error *failure)
{
    records_report(run, reply, failure);
    json_set_string(reply->json, "type", "conversation_list");
    if (!failure)
        peer_send(run_client(run), reply->json, VIEW(""));
}

static void resume_list(struct agent *agent)
{
    static const struct order_handlers handlers = {.done = resume_on_listed};
    cJSON *query = message_new("list");
    json_set_string(query, "except", agent_conversation(agent)->id);
    worker_query(records_worker(agent_run(agent), RECORDS_CONVERSATIONS), query, VIEW(""), &handlers, agent_run(agent));
}

bool resume_choose(struct run *run, struct error *err)
{
    const struct options *options = run_options(run);
    if (options->resume && options->continues)
        return error_set(err, ERROR_USAGE, "give --continue or --resume, not both");
    if (string_equal(options->resume, "") && options->operands.count > 0)
        return error_set(err, ERROR_USAGE, "with a prompt, --resume needs an id; holdfast sessions lists them");
    if (!options->continues && !view_of(options->resume).len)
        return true;
    resume_find(agents_find(run, NULL), options->resume, true);
    while (run_parts(run)->resumption && run_parts(run)->resumption->order)
        loop_turn(run_loop(run));
    return run_parts(run)->resumption || error_set(err, ERROR_FAILED, "the conversation cannot be resumed");
}

void resume_start(struct run *run)
{
    if (run_parts(run)->resumption)
        resume_replay(run_parts(run)->resumption);
    else if (run_options(run)->resume)
        resume_list(agents_find(run, NULL));
}

void resume_close(struct run *run)
{
    if (!run_parts(run)->resumption)
        return;
    order_abandon(&run_parts(run)->resumption->order);
    resume_end(run, NULL);
}

/* NULL, having said why, unless the conversation can change now. */
static struct agent *resume_find_idle_agent(struct run *run, const cJSON *op)
{
    struct error err;
    if (undo_check_idle(run, &err))
        return agents_find(run, op);
    events_error(run_events(run), 0, &err);
    return NULL;
}

void resume_serve(struct run *run, const cJSON *op)
{
    struct agent *agent = resume_find_idle_agent(run, op);
    if (agent && json_string(op, "argument"))
        resume_find(agent, json_string(op, "argument"), false);
    else if (agent)
        resume_list(agent);
}

void resume_serve_new(struct run *run, const cJSON *op)
{
    struct agent *agent = resume_find_idle_agent(run, op);
    if (agent)
        resume_start_anew(agent);
}
