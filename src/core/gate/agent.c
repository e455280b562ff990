#include "core/gate/agent.h"

#include "core/gate/worker.h"
#include "core/os/file.h"

#include <stdlib.h>
#include <string.h>

#define STREAM_SLICE KIB(32)

struct request {
    struct agent *agent;
    int64_t id; /* the agent's own number for it, which each chunk and the reply repeat */
    struct message message;
    struct origin origin;
    void (*interrupted)(struct request *request, void *context);
    void *context;
    void (*drained)(void *context);
    void *drained_context;
    struct buf stream; /* waits for the agent, from `streamed` on */
    size_t streamed;
    cJSON *reply; /* set while it waits for the stream to leave */
    bool cut;     /* an interrupt dropped some of the stream */
};

struct agent {
    struct run *run;
    struct agent *next;
    const struct agent_handlers *handlers;
    int64_t number;
    struct child child;
    struct peer *peer;
    bool ready;
    struct turn turn;
    struct call call;
    struct conversation conversation;
    struct request *request;
    struct buf held; /* the end of a stream's last piece, if that may be the beginning of a secret */
    uint64_t delivered;
};

static void agent_mask_strings(cJSON *json, const struct secrets *secrets)
{
    for (cJSON *member = json->child; member; member = member->next) {
        agent_mask_strings(member, secrets);
        if (!cJSON_IsString(member) || string_equal(member->string, "type"))
            continue;
        AUTO_BUF struct buf masked = {0};
        secrets_mask(&masked, secrets, view_of(member->valuestring));
        string_replace(&member->valuestring, buf_string(&masked));
    }
}

void agent_deliver(struct agent *agent, cJSON *message, struct view body, enum content content)
{
    AUTO_JSON cJSON *owned = message;
    AUTO_BUF struct buf masked = {0};
    const struct secrets *secrets = run_secrets(agent->run);
    if (content != CONTENT_OWN && secrets->count > 0) {
        agent_mask_strings(owned, secrets);
        if (content == CONTENT_STREAM)
            secrets_mask_piece(&masked, secrets, &agent->held, body);
        else if (content == CONTENT_JSON && body.len)
            secrets_mask_json(&masked, secrets, body);
        else
            secrets_mask(&masked, secrets, body);
        body = buf_view(&masked);
    }
    size_t backlog = peer_backlog(agent->peer);
    peer_send(agent->peer, owned, body);
    agent->delivered += peer_backlog(agent->peer) - backlog;
}

void agent_warn(struct agent *agent, struct view words)
{
    agent_deliver(agent, message_new("stale"), words, CONTENT_TEXT);
}

static void request_free(struct request *request)
{
    message_free(&request->message);
    buf_free(&request->stream);
    cJSON_Delete(request->reply);
    free(request);
}

static void request_send_chunk(const struct request *request, cJSON *fields, struct view body, enum content content)
{
    json_set_string(fields, "type", "chunk");
    json_set_integer(fields, "request", request->id);
    agent_deliver(request->agent, fields, body, content);
}

static void request_conclude(struct request *request, cJSON *reply, struct view body, enum content content)
{
    struct agent *agent = request->agent;
    AUTO_BUF struct buf held = agent->held;
    agent->held = (struct buf){0};
    if (held.len && !request->cut)
        request_send_chunk(request, json_new_object(), buf_view(&held), CONTENT_TEXT);
    if (request->cut) {
        struct error err;
        error_format(&err, ERROR_INTERRUPTED, "the request was interrupted");
        message_reply(reply, &err);
    }
    json_set_integer(reply, "request", request->id);
    json_set_string(reply, "mode", mode_names[run_mode(agent->run)]);
    if (agent->turn.queue.count > 0)
        json_set_bool(reply, "queued", true);
    agent->request = NULL;
    agent_deliver(agent, reply, body, content);
    request_free(request);
}

static void request_pump(struct request *request)
{
    struct agent *agent = request->agent;
    if (agent->turn.stopped && request->streamed < request->stream.len) {
        request->streamed = request->stream.len;
        request->cut = true;
    }
    struct view slice = view_slice(view_from(buf_view(&request->stream), request->streamed), 0, STREAM_SLICE);
    if (slice.len && agent_backlog(agent) < STREAM_SLICE && peer_backlog(run_client(agent->run)) < STREAM_SLICE) {
        request_send_chunk(request, json_new_object(), slice, CONTENT_STREAM);
        request->streamed += slice.len;
    }
    if (request->streamed < request->stream.len)
        return;
    buf_truncate(&request->stream, 0);
    request->streamed = 0;
    if (request->drained)
        request->drained(request->drained_context);
    request->drained = NULL;
    cJSON *reply = request->reply;
    request->reply = NULL;
    if (reply)
        request_conclude(request, reply, VIEW(""), CONTENT_TEXT);
}

struct request *request_begin(struct agent *agent, struct message *message)
{
    if (agent->request || !agent->turn.running)
        return NULL;
    agent->request = memory_new(1, sizeof *agent->request);
    *agent->request = (struct request){.agent = agent,
                                       .id = json_integer(message->json, "request", 0),
                                       .message = *message,
                                       .origin = agent_origin(agent)};
    *message = (struct message){0};
    return agent->request;
}

struct agent *request_agent(const struct request *request)
{
    return request->agent;
}

struct run *request_run(const struct request *request)
{
    return request->agent->run;
}

struct origin request_origin(const struct request *request)
{
    return request->origin;
}

const cJSON *request_json(const struct request *request)
{
    return request->message.json;
}

struct view request_body(const struct request *request)
{
    return buf_view(&request->message.body);
}

void request_on_interrupt(struct request *request, void (*interrupted)(struct request *request, void *context),
                          void *context)
{
    request->interrupted = interrupted;
    request->context = context;
}

void request_send_head(struct request *request, cJSON *fields)
{
    request_send_chunk(request, fields, VIEW(""), CONTENT_TEXT);
}

void request_stream(struct request *request, struct view bytes)
{
    buf_append(&request->stream, bytes);
    request_pump(request);
}

size_t request_backlog(const struct request *request)
{
    return request->stream.len - request->streamed;
}

void request_on_drained(struct request *request, void (*drained)(void *context), void *context)
{
    request->drained = drained;
    request->drained_context = context;
}

void request_reply_as(struct request *request, const struct error *failure, cJSON *fields, struct view body,
                      enum content content)
{
    cJSON *reply = message_reply(fields, failure);
    request->interrupted = NULL;
    request->drained = NULL;
    if (request->stream.len == 0) {
        request_conclude(request, reply, failure ? VIEW("") : body, content);
        return;
    }
    request->reply = reply;
    request_pump(request);
}

void request_reply(struct request *request, const struct error *failure, cJSON *fields, struct view body)
{
    request_reply_as(request, failure, fields, body, CONTENT_TEXT);
}

void request_refuse(struct request *request, const struct error *failure)
{
    request_reply(request, failure, NULL, VIEW(""));
}

void agent_interrupt(struct agent *agent, const char *stop_reason)
{
    if (agent->turn.running && !agent->turn.stopped) {
        agent->turn.stopped = stop_reason;
        agent_deliver(agent, message_new("interrupt"), VIEW(""), CONTENT_OWN);
    }
    if (agent->request && agent->request->interrupted)
        agent->request->interrupted(agent->request, agent->request->context);
    else if (agent->request)
        request_pump(agent->request);
}

void agent_stop_at_limit(struct agent *agent, const struct error *refusal)
{
    agent->turn.limit = *refusal;
    if (!agent->turn.stopped)
        agent->turn.stopped = "limit";
}

static bool agent_on_message(void *context, struct message *message, struct error *err)
{
    struct agent *agent = context;
    if (!message_is(message, "fail"))
        return agent->handlers->serve(agent, message, err);
    message_get_error(message->json, err);
    run_fail(agent->run, err);
    return true;
}

static void agent_on_lost(void *context, const struct error *failure)
{
    struct agent *agent = context;
    agent_hang_up(agent);
    run_fail(agent->run, failure);
}

static void agent_on_ready(void *context)
{
    struct agent *agent = context;
    agent->ready = true;
    agent->handlers->ready(agent);
}

static void agent_on_drained(void *context)
{
    const struct agent *agent = context;
    if (agent->request)
        request_pump(agent->request);
    agent->handlers->drained(agent->run);
}

struct agent *agent_open(struct run *run, const struct child *child, const struct agent_handlers *handlers)
{
    static const struct peer_handlers channel = {
        .serve = agent_on_message, .lost = agent_on_lost, .ready = agent_on_ready, .drained = agent_on_drained};
    struct agent *agent = memory_new(1, sizeof *agent);
    *agent = (struct agent){.run = run, .handlers = handlers, .number = 1, .child = *child, .conversation.lock = -1};
    struct agent **link = &run_parts(run)->agents;
    for (; *link; agent->number++)
        link = &(*link)->next;
    *link = agent;
    agent->peer = peer_open(run_loop(run), child->fd, "agent", &channel, agent);
    agent->turn.turns = json_new_array();
    agent->turn.past = json_new_object();
    return agent;
}

void agent_hang_up(struct agent *agent)
{
    peer_close(&agent->peer);
    agent->ready = false;
}

void agents_close(struct run *run)
{
    struct run_parts *parts = run_parts(run);
    while (parts->agents) {
        AUTO_FREE struct agent *agent = parts->agents;
        parts->agents = agent->next;
        agent_hang_up(agent);
        child_end(&agent->child);
        if (agent->request)
            request_free(agent->request);
        strings_free(&agent->turn.queue);
        free(agent->turn.prompt);
        buf_free(&agent->turn.input);
        order_abandon(&agent->turn.head_query);
        cJSON_Delete(agent->turn.turns);
        cJSON_Delete(agent->turn.past);
        buf_free(&agent->held);
        free(agent->conversation.id);
        free(agent->conversation.locked);
        fd_close(&agent->conversation.lock);
    }
}

struct agent *agents_find(const struct run *run, const cJSON *op)
{
    struct agent *agent = run_parts(run)->agents;
    while (agent && agent->number != json_integer(op, "agent", 1))
        agent = agent->next;
    return agent;
}

bool agents_are_busy(const struct run *run)
{
    const struct agent *agent = run_parts(run)->agents;
    while (agent && !agent->turn.running)
        agent = agent->next;
    return agent != NULL;
}

void agents_resume_streams(struct run *run)
{
    for (struct agent *agent = run_parts(run)->agents; agent; agent = agent->next)
        agent_on_drained(agent);
}

struct agent *agent_next(const struct agent *agent)
{
    return agent->next;
}

struct run *agent_run(const struct agent *agent)
{
    return agent->run;
}

int64_t agent_number(const struct agent *agent)
{
    return agent->number;
}

bool agent_is_ready(const struct agent *agent)
{
    return agent->ready;
}

struct turn *agent_turn(struct agent *agent)
{
    return &agent->turn;
}

struct call *agent_call(struct agent *agent)
{
    return &agent->call;
}

struct conversation *agent_conversation(struct agent *agent)
{
    return &agent->conversation;
}

struct request *agent_request(const struct agent *agent)
{
    return agent->request;
}

struct origin agent_origin(const struct agent *agent)
{
    struct origin origin = {
        .who = BY_AGENT, .agent = agent->number, .call = agent->call.number, .step = agent->turn.step};
    memcpy(origin.tool, agent->call.tool, sizeof origin.tool);
    return origin;
}

size_t agent_backlog(const struct agent *agent)
{
    return peer_backlog(agent->peer);
}

uint64_t agent_delivered(const struct agent *agent)
{
    return agent->delivered;
}
