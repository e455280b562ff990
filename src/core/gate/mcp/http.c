/* Streamable HTTP: one exchange for each message, whose response is JSON or a stream of events. */
#include "core/gate/mcp/rpc.h"
#include "core/gate/mcp/transport.h"
#include "core/gate/network/exchange.h"
#include "core/proto/sse.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_POSTS = 32, MAX_RESUMPTIONS = 100, MAX_TOKEN = 1024 };
enum { UNAUTHORIZED = 401, FORBIDDEN = 403, GONE = 404 };
enum { RETRY_MS = 1000, SHORTEST_RETRY_MS = 50, LONGEST_RETRY_MS = 30000, LINGER_MS = 1000, ONE_WAY_MS = 10000 };
/* The end of a run waits this long for a session to be ended. */
enum { PARTING_MS = 1000 };
/* A request's time limit is the connection's to keep. */
enum { PATIENCE_MS = 24 * 3600 * 1000 };

struct remote {
    struct mcp_transport transport;
    struct url url;
    struct grants named;        /* its own host and port, for its own requests alone */
    struct strings credentials; /* the configured headers, then the session's id once there is one */
    char *revision;             /* as the last message named it */
    bool has_headers;
    bool has_session;
    bool session_ended; /* by the server */
    bool closed;
    struct post *posts;
    size_t post_count;
};

struct post {
    struct remote *remote;
    struct post *next;
    struct mcp_outgoing outgoing; /* its body and headers are those below */
    struct buf body;
    struct strings headers;
    struct strings sent_headers;
    struct exchange *exchange;
    struct watch *timer;
    int status;
    bool streamed;
    bool forgotten;
    bool parting; /* the DELETE that ends the session */
    int resumptions;
    struct sse events;
    struct buf content;
};

static void free_if_unused(struct remote *remote)
{
    if (!remote->closed || remote->posts)
        return;
    for (size_t i = 0; i < remote->credentials.count; i++)
        memory_wipe(remote->credentials.items[i], strlen(remote->credentials.items[i]));
    strings_free(&remote->credentials);
    grants_free(&remote->named);
    url_free(&remote->url);
    free(remote->revision);
    free(remote);
}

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
    strings_free(&post->sent_headers);
    sse_free(&post->events);
    free(post);
    free_if_unused(remote);
}

static void abandon(struct post *post)
{
    post->forgotten = true;
    if (post->exchange)
        exchange_stop(post->exchange);
    else
        post_free(post);
}

static bool fits_a_header(struct view text)
{
    for (size_t i = 0; i < text.len; i++)
        if (text.data[i] < ' ' || text.data[i] > '~')
            return false;
    return text.len > 0 && text.len <= MAX_TOKEN;
}

static void on_head(void *context, const struct http_head *head)
{
    struct post *post = context;
    struct remote *remote = post->remote;
    struct view type = view_slice(view_of(json_text(head->headers, "content-type")), 0, strlen("text/event-stream"));
    const char *session = json_text(head->headers, "mcp-session-id");
    post->status = head->status;
    post->streamed = view_is_caseless(type, "text/event-stream");
    if (post->outgoing.greeting && !remote->has_session && fits_a_header(view_of(session))) {
        strings_take(&remote->credentials, string_format("Mcp-Session-Id: %s", session));
        remote->has_session = true;
    }
}

static void on_event(void *context, struct view name, struct view data)
{
    struct post *post = context;
    if (name.len == 0 || view_is(name, "message"))
        mcp_transport_receive(&post->remote->transport, post->outgoing.ticket, data);
}

static void on_data(void *context, struct view bytes)
{
    struct post *post = context;
    struct mcp_transport *transport = &post->remote->transport;
    mcp_transport_count(transport, bytes.len);
    if (transport->deaf || post->outgoing.dispatch == DISPATCH_ONE_WAY)
        return;
    if (post->streamed ? !sse_feed(&post->events, bytes, NULL)
                       : !buf_append_capped(&post->content, bytes, MCP_MAX_MESSAGE, "a message", NULL))
        mcp_transport_overflow(transport);
}

/* Passes on the message in a plain body, if the status leaves any sense in it. */
static bool conclude(struct post *post, struct error *err)
{
    struct remote *remote = post->remote;
    if (post->status == UNAUTHORIZED || post->status == FORBIDDEN)
        return error_set(err, ERROR_USAGE,
                         "it answered %d%s. Holdfast cannot sign in with OAuth. If the server takes a token, give it "
                         "\"headers\": {\"Authorization\": \"Bearer ${VARIABLE}\"} in its config",
                         post->status,
                         remote->has_headers ? " despite its configured headers" : ": it needs a sign-in");
    if (post->status == GONE && remote->has_session) {
        /* To a GET for the standing stream, 404 may only mean that there is none. */
        remote->session_ended = remote->session_ended || post->outgoing.dispatch == DISPATCH_REQUEST;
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

static bool may_resume(const struct post *post, const struct error *failure)
{
    return post->outgoing.resumable && post->streamed && post->status / 100 == 2 && !post->forgotten &&
           post->resumptions < MAX_RESUMPTIONS && fits_a_header(buf_view(&post->events.id)) &&
           (!failure || failure->kind == ERROR_NETWORK);
}

static void start(struct post *post);

static void on_retry(void *context, int detail)
{
    (void)detail;
    struct post *post = context;
    post->timer = NULL;
    post->resumptions++;
    buf_free(&post->body);
    start(post);
}

static void on_done(void *context, const struct error *failure)
{
    struct post *post = context;
    struct mcp_transport *transport = &post->remote->transport;
    post->exchange = NULL;
    if (may_resume(post, failure)) {
        size_t wait_ms = size_max(SHORTEST_RETRY_MS, size_min(post->events.retry_ms, LONGEST_RETRY_MS));
        post->timer = loop_timer(run_loop(transport->run), (int64_t)wait_ms, on_retry, post);
        return;
    }
    struct error err;
    if (!failure && post->streamed)
        sse_flush(&post->events);
    if (!failure && !conclude(post, &err))
        failure = &err;
    mcp_transport_end(transport, post->outgoing.ticket, post->status, failure);
    post_free(post);
}

static void start(struct post *post)
{
    static const struct http_handlers handlers = {on_head, on_data, on_done};
    struct remote *remote = post->remote;
    bool posting = post->body.len > 0;
    struct strings *headers = &post->sent_headers;
    strings_free(headers);
    strings_extend(headers, &post->headers);
    bool listening = !posting && !post->parting;
    strings_add(headers, listening ? "Accept: text/event-stream" : "Accept: application/json, text/event-stream");
    if (*remote->revision)
        strings_take(headers, string_format("MCP-Protocol-Version: %s", remote->revision));
    if (posting)
        strings_add(headers, "Content-Type: application/json");
    if (post->resumptions)
        strings_take(headers, string_format("Last-Event-ID: %s", buf_string(&post->events.id)));

    /* Half an event of the broken stream is sent again, whole. */
    struct sse fresh = {.handler = on_event, .context = post, .retry_ms = post->events.retry_ms};
    buf_append(&fresh.id, buf_view(&post->events.id));
    sse_free(&post->events);
    post->events = fresh;
    post->status = 0;
    int64_t patience_ms = post->outgoing.dispatch == DISPATCH_ONE_WAY ? ONE_WAY_MS : PATIENCE_MS;
    struct origin origin = {0};
    for (const struct action *call = actions_first(run_actions(remote->transport.run)); call; call = call->next)
        if (call->number == post->outgoing.parent)
            origin = call->origin;
    struct exchange_request request = {
        .origin = origin,
        .boundary = "mcp",
        .credentials = &remote->credentials,
        .covered = &remote->named,
        .lasting = true,
        .parting = post->parting,
        .masked = true,
        .total_ms = post->parting ? PARTING_MS : 0,
        .parent = post->outgoing.parent,
        .handle = &post->exchange,
        .http = {.method = post->parting ? "DELETE"
                           : posting     ? "POST"
                                         : "GET",
                 .url = &remote->url,
                 .headers = headers,
                 .body = buf_view(&post->body),
                 .first_byte_ms = patience_ms,
                 .idle_ms = patience_ms,
                 .max_bytes = MIB(64)},
    };
    exchange_start(remote->transport.run, &request, &handlers, post);
}

static struct post *post_new(struct remote *remote, const struct mcp_outgoing *outgoing)
{
    struct post *post = memory_new(1, sizeof *post);
    *post = (struct post){.remote = remote, .next = remote->posts, .outgoing = *outgoing, .events.retry_ms = RETRY_MS};
    remote->posts = post;
    remote->post_count++;
    return post;
}

static void remote_send(struct mcp_transport *transport, const struct mcp_outgoing *outgoing)
{
    struct remote *remote = (struct remote *)transport;
    if (remote->post_count == MAX_POSTS) {
        struct error err;
        error_format(&err, ERROR_LIMIT, "it keeps more than %d requests waiting", MAX_POSTS);
        mcp_transport_lose(transport, &err);
    }
    if (transport->deaf)
        return;
    struct post *post = post_new(remote, outgoing);
    buf_append(&post->body, outgoing->body);
    strings_extend(&post->headers, outgoing->headers);
    string_replace(&remote->revision, outgoing->revision);
    start(post);
}

static void on_lingered(void *context, int detail)
{
    (void)detail;
    struct post *post = context;
    post->timer = NULL;
    abandon(post);
}

static void remote_forget(struct mcp_transport *transport, int64_t ticket, bool answered)
{
    struct post *post = ((struct remote *)transport)->posts;
    while (post && (post->outgoing.ticket != ticket || post->forgotten))
        post = post->next;
    if (post && answered && post->exchange) {
        /* The server is about to close the stream, and the record should say so. */
        post->forgotten = true;
        post->timer = loop_timer(run_loop(transport->run), LINGER_MS, on_lingered, post);
    } else if (post) {
        abandon(post);
    }
}

static void remote_close(struct mcp_transport *transport)
{
    struct remote *remote = (struct remote *)transport;
    for (struct post *post = remote->posts, *next; post; post = next) {
        next = post->next;
        if (post->outgoing.dispatch != DISPATCH_ONE_WAY)
            abandon(post);
    }
    if (remote->has_session && !remote->session_ended) {
        struct post *post = post_new(remote, &(struct mcp_outgoing){.dispatch = DISPATCH_ONE_WAY});
        post->parting = true;
        start(post);
    }
    remote->closed = true;
    free_if_unused(remote);
}

struct mcp_transport *mcp_http_open(struct run *run, const struct mcp_server *server, loop_callback *wake,
                                    void *context)
{
    static const struct mcp_transport_ops ops = {remote_send, remote_forget, remote_close};
    struct remote *remote = memory_new(1, sizeof *remote);
    remote->transport = (struct mcp_transport){.ops = &ops, .run = run, .wake = wake, .context = context};
    remote->has_headers = server->headers.count > 0;
    strings_extend(&remote->credentials, &server->headers);
    struct error err;
    if (url_parse(&remote->url, view_of(server->url), &err))
        grants_add_for(&remote->named, &(struct effect){.kind = EFFECT_HTTP, .url = &remote->url});
    else
        mcp_transport_lose(&remote->transport, &err);
    return &remote->transport;
}
