/* Streamable HTTP: one request for each message, whose response is JSON or a stream of events. The gate makes each
 * request, to the server's URL and with its credentials. */
#include "core/proto/sse.h"
#include "tools/mcp/rpc.h"
#include "tools/mcp/transport.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_POSTS = 32, MAX_RESUMPTIONS = 100, MAX_TOKEN = 1024 };
enum { UNAUTHORIZED = 401, FORBIDDEN = 403, GONE = 404 };
enum { RETRY_MS = 1000, SHORTEST_RETRY_MS = 50, LONGEST_RETRY_MS = 30000, LINGER_MS = 1000 };

struct remote {
    struct mcp_transport transport;
    char *revision;     /* as the last message named it */
    char *session;      /* its id, or NULL */
    bool session_ended; /* by the server */
    int64_t requests;   /* how many the gate has been asked for */
    struct post *posts;
    size_t post_count;
};

struct post {
    struct remote *remote;
    struct post *next;
    struct mcp_outgoing outgoing; /* its body and headers are those below */
    struct buf body;
    struct strings headers;
    int64_t request; /* the one that the gate is making for it, or 0 */
    struct watch *timer;
    int status;
    bool streamed;
    bool forgotten;
    int resumptions;
    struct sse events;
    struct buf content;
};

static void post_free(struct post *post)
{
    struct remote *remote = post->remote;
    struct post **link = &remote->posts;
    while (*link != post)
        link = &(*link)->next;
    *link = post->next;
    remote->post_count--;
    watch_cancel(&post->timer);
    buf_free(&post->body);
    buf_free(&post->content);
    strings_free(&post->headers);
    sse_free(&post->events);
    free(post);
}

static void http_abandon(struct post *post)
{
    if (post->request) {
        cJSON *report = message_new("http_stop");
        json_set_integer(report, "request", post->request);
        task_report(post->remote->transport.setup->task, report, VIEW(""));
    }
    post_free(post);
}

static bool http_fits_a_header(struct view text)
{
    for (size_t i = 0; i < text.len; i++)
        if (text.data[i] < ' ' || text.data[i] > '~')
            return false;
    return text.len > 0 && text.len <= MAX_TOKEN;
}

/* A new report that describes a request. */
static cJSON *http_describe(const struct remote *remote, const char *type, const char *method,
                            const struct strings *more)
{
    AUTO_STRINGS struct strings headers = {0};
    strings_extend(&headers, more);
    if (string_equal(method, "GET"))
        strings_add(&headers, "Accept: text/event-stream");
    else
        strings_add(&headers, "Accept: application/json, text/event-stream");
    if (*remote->revision)
        strings_take(&headers, string_format("MCP-Protocol-Version: %s", remote->revision));
    if (string_equal(method, "POST"))
        strings_add(&headers, "Content-Type: application/json");
    cJSON *report = message_new(type);
    json_set_string(report, "method", method);
    json_set_strings(report, "headers", &headers);
    json_set_string(report, "session", remote->session);
    return report;
}

/* Leaves the request that ends the session with the gate, which can then make it even if this process has died. */
static void http_report_session(const struct remote *remote)
{
    struct task *task = remote->transport.setup->task;
    if (remote->session_ended)
        task_report(task, message_new("http_last"), VIEW(""));
    else if (remote->session)
        task_report(task, http_describe(remote, "http_last", "DELETE", &(struct strings){0}), VIEW(""));
}

static void http_on_head(struct post *post, const cJSON *head)
{
    struct remote *remote = post->remote;
    struct view type = view_slice(view_of(json_text(head, "content_type")), 0, strlen("text/event-stream"));
    const char *session = json_text(head, "session");
    post->status = (int)json_integer(head, "status", 0);
    post->streamed = view_is_caseless(type, "text/event-stream");
    if (post->outgoing.greeting && !remote->session && http_fits_a_header(view_of(session))) {
        remote->session = string_copy(session);
        http_report_session(remote);
    }
}

static void http_on_event(void *context, struct view name, struct view data)
{
    struct post *post = context;
    if (name.len == 0 || view_is(name, "message"))
        mcp_transport_receive(&post->remote->transport, post->outgoing.ticket, data);
}

static void http_on_data(struct post *post, struct view bytes)
{
    struct mcp_transport *transport = &post->remote->transport;
    mcp_transport_count(transport, bytes.len);
    if (transport->ended || post->outgoing.dispatch == DISPATCH_ONE_WAY)
        return;
    if (post->streamed ? !sse_feed(&post->events, bytes, NULL)
                       : !buf_append_capped(&post->content, bytes, MCP_MAX_MESSAGE, "a message", NULL))
        mcp_transport_overflow(transport);
}

/* Passes on the message in a plain body, if the status leaves any sense in it. */
static bool http_conclude(struct post *post, struct error *err)
{
    struct remote *remote = post->remote;
    if (post->status == UNAUTHORIZED || post->status == FORBIDDEN)
        return error_set(err, ERROR_USAGE,
                         "it answered %d%s. Holdfast cannot sign in with OAuth. If the server takes a token, give it "
                         "\"headers\": {\"Authorization\": \"Bearer ${VARIABLE}\"} in its config",
                         post->status,
                         remote->transport.setup->has_headers ? " despite its configured headers"
                                                              : ": it needs a sign-in");
    if (post->status == GONE && remote->session) {
        /* To a GET for the standing stream, 404 may only mean that there is none. */
        remote->session_ended = remote->session_ended || post->outgoing.dispatch == DISPATCH_REQUEST;
        http_report_session(remote);
        /* Only a request that was turned away may be sent again. */
        if (post->resumptions)
            return error_set(err, ERROR_FAILED, "it ended the session before it answered, and may have acted");
        return error_set(err, ERROR_STALE, "it has ended the session");
    }
    bool accepted = post->status / 100 == 2;
    struct mcp_message message;
    if (post->outgoing.dispatch == DISPATCH_REQUEST &&
        (accepted || mcp_rpc_parse(&message, buf_view(&post->content), NULL)))
        mcp_transport_receive(&remote->transport, post->outgoing.ticket, buf_view(&post->content));
    return accepted || error_set(err, ERROR_FAILED, "it answered with HTTP status %d", post->status);
}

static bool http_may_resume(const struct post *post, const struct error *failure)
{
    return post->outgoing.resumable && post->streamed && post->status / 100 == 2 && !post->forgotten &&
           post->resumptions < MAX_RESUMPTIONS && http_fits_a_header(buf_view(&post->events.id)) &&
           (!failure || failure->kind == ERROR_NETWORK);
}

static void http_start(struct post *post);

static void http_on_retry(void *context, int detail)
{
    (void)detail;
    struct post *post = context;
    post->timer = NULL;
    post->resumptions++;
    buf_free(&post->body);
    http_start(post);
}

static void http_on_done(struct post *post, const struct error *failure)
{
    struct mcp_transport *transport = &post->remote->transport;
    post->request = 0;
    if (http_may_resume(post, failure)) {
        size_t wait_ms = size_max(SHORTEST_RETRY_MS, size_min(post->events.retry_ms, LONGEST_RETRY_MS));
        post->timer = loop_timer(transport->setup->loop, (int64_t)wait_ms, http_on_retry, post);
        return;
    }
    struct error err;
    if (!failure && post->streamed)
        sse_flush(&post->events);
    if (!failure && !http_conclude(post, &err))
        failure = &err;
    mcp_transport_end(transport, post->outgoing.ticket, post->status, failure);
    post_free(post);
}

static void http_start(struct post *post)
{
    struct remote *remote = post->remote;
    cJSON *report = http_describe(remote, "http", post->body.len ? "POST" : "GET", &post->headers);
    if (post->resumptions) {
        AUTO_FREE char *header = string_format("Last-Event-ID: %s", buf_string(&post->events.id));
        json_set_string(json_array(report, "headers"), NULL, header);
    }

    /* Half an event of the broken stream is sent again, whole. */
    struct sse fresh = {.handler = http_on_event, .context = post, .retry_ms = post->events.retry_ms};
    buf_append(&fresh.id, buf_view(&post->events.id));
    sse_free(&post->events);
    post->events = fresh;
    post->status = 0;
    post->request = ++remote->requests;
    json_set_integer(report, "request", post->request);
    json_set_integer(report, "call", post->outgoing.parent);
    json_set_bool(report, "one_way", post->outgoing.dispatch == DISPATCH_ONE_WAY);
    task_report(remote->transport.setup->task, report, buf_view(&post->body));
}

static struct post *post_new(struct remote *remote, const struct mcp_outgoing *outgoing)
{
    struct post *post = memory_new(1, sizeof *post);
    *post = (struct post){.remote = remote, .next = remote->posts, .outgoing = *outgoing, .events.retry_ms = RETRY_MS};
    remote->posts = post;
    remote->post_count++;
    return post;
}

static void http_send(struct mcp_transport *transport, const struct mcp_outgoing *outgoing)
{
    struct remote *remote = (struct remote *)transport;
    if (remote->post_count == MAX_POSTS) {
        struct error err;
        error_format(&err, ERROR_LIMIT, "it keeps more than %d requests waiting", MAX_POSTS);
        mcp_transport_lose(transport, &err);
    }
    if (transport->ended)
        return;
    struct post *post = post_new(remote, outgoing);
    buf_append(&post->body, outgoing->body);
    strings_extend(&post->headers, outgoing->headers);
    if (!string_equal(remote->revision, outgoing->revision)) {
        string_replace(&remote->revision, outgoing->revision);
        http_report_session(remote);
    }
    http_start(post);
}

static void http_on_lingered(void *context, int detail)
{
    (void)detail;
    struct post *post = context;
    post->timer = NULL;
    http_abandon(post);
}

static void http_forget(struct mcp_transport *transport, int64_t ticket, bool answered)
{
    struct post *post = ((struct remote *)transport)->posts;
    while (post && (post->outgoing.ticket != ticket || post->forgotten))
        post = post->next;
    if (post && answered && post->request) {
        /* The server is about to close the stream, and the record should say so. */
        post->forgotten = true;
        post->timer = loop_timer(transport->setup->loop, LINGER_MS, http_on_lingered, post);
    } else if (post) {
        http_abandon(post);
    }
}

static void http_hear(struct mcp_transport *transport, const struct message *message)
{
    struct post *post = ((struct remote *)transport)->posts;
    while (post && post->request != json_integer(message->json, "request", -1))
        post = post->next;
    if (!post)
        return;
    struct error err;
    if (message_is(message, "head"))
        http_on_head(post, message->json);
    else if (message_is(message, "data"))
        http_on_data(post, buf_view(&message->body));
    else if (!json_get(message->json, "kind") || message_get_error(message->json, &err))
        http_on_done(post, NULL);
    else
        http_on_done(post, &err);
}

static void http_close(struct mcp_transport *transport)
{
    struct remote *remote = (struct remote *)transport;
    while (remote->posts)
        post_free(remote->posts);
    free(remote->revision);
    free(remote->session);
    free(remote);
}

struct mcp_transport *mcp_http_open(const struct mcp_setup *setup)
{
    static const struct mcp_transport_ops ops = {http_send, http_forget, http_hear, http_close};
    struct remote *remote = memory_new(1, sizeof *remote);
    remote->transport = (struct mcp_transport){.ops = &ops, .setup = setup};
    return &remote->transport;
}
