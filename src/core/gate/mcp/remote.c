#include "core/gate/mcp/remote.h"

#include "core/gate/network/exchange.h"

#include <stdlib.h>
#include <string.h>

/* The worker gives up on a server long before this many requests are open. */
enum { MAX_POSTS = 64 };
/* The worker keeps a request's own time limit. The end of a run waits LAST_MS for a session to be ended. */
enum { PATIENCE_MS = 24 * 3600 * 1000, ONE_WAY_MS = 10000, LAST_MS = 1000 };

struct mcp_remote {
    struct run *run;
    const struct mcp_server *server;
    struct order *order;
    struct post *posts;
    size_t count;
    struct message last; /* the request that ends the session; it has no `method` while there is none */
};

/* It holds all that its exchange borrows, so that it can outlast the remote. */
struct post {
    struct mcp_remote *remote; /* NULL once nobody wants the response */
    struct post *next;
    struct message report;
    struct exchange *exchange;
    struct strings headers;
    struct strings credentials;
    struct grants named; /* the server's own host and port */
};

/* Takes `message`. */
static void remote_pass_on(const struct post *post, cJSON *message, struct view body)
{
    json_set_integer(message, "request", json_integer(post->report.json, "request", 0));
    if (post->remote)
        order_send(post->remote->order, message, body);
    else
        json_free_variable(&message);
}

static void remote_on_head(void *context, const struct http_head *head)
{
    cJSON *message = message_new("head");
    json_set_integer(message, "status", head->status);
    json_set_string(message, "content_type", json_string(head->headers, "content-type"));
    json_set_string(message, "session", json_string(head->headers, "mcp-session-id"));
    remote_pass_on(context, message, VIEW(""));
}

static void remote_on_data(void *context, struct view bytes)
{
    remote_pass_on(context, message_new("data"), bytes);
}

void mcp_remote_set_error(cJSON *message, const struct run *run, const struct error *failure)
{
    AUTO_BUF struct buf masked = {0};
    secrets_mask(&masked, run_secrets(run), view_of(failure->message));
    message_set_error(message, failure);
    json_set_view(message, "message", buf_view(&masked));
}

static void remote_on_done(void *context, const struct error *failure)
{
    struct post *post = context;
    if (post->remote) {
        cJSON *message = message_new("done");
        if (failure)
            mcp_remote_set_error(message, post->remote->run, failure);
        remote_pass_on(post, message, VIEW(""));
        struct post **link = &post->remote->posts;
        while (*link != post)
            link = &(*link)->next;
        *link = post->next;
        post->remote->count--;
    }
    mcp_strings_wipe(&post->credentials);
    strings_free(&post->headers);
    grants_free(&post->named);
    message_free(&post->report);
    free(post);
}

/* A header such as Host could take the credentials to another site at the same address. */
static bool remote_permits(const cJSON *report)
{
    AUTO_STRINGS struct strings headers = {0};
    json_strings(&headers, report, "headers");
    for (size_t i = 0; i < headers.count; i++) {
        const char *header = headers.items[i];
        if (!view_is_caseless(view_slice(view_of(header), 0, strlen("mcp-")), "mcp-") &&
            !string_starts(header, "Accept: ") && !string_starts(header, "Content-Type: ") &&
            !string_starts(header, "Last-Event-ID: "))
            return false;
    }
    if (json_is(report, "type", "http_last"))
        return !json_get(report, "method") || json_is(report, "method", "DELETE");
    return json_is(report, "method", "POST") || json_is(report, "method", "GET");
}

/* Takes the report's parts. */
static void remote_start(struct mcp_remote *remote, struct message *report, const struct action *call)
{
    static const struct http_handlers handlers = {remote_on_head, remote_on_data, remote_on_done};
    AUTO_URL struct url url = {0};
    if (!url_parse(&url, view_of(remote->server->url), NULL))
        abort(); /* mcp_expand has checked it */
    struct post *post = memory_new(1, sizeof *post);
    *post = (struct post){.report = *report};
    *report = (struct message){0};
    const cJSON *json = post->report.json;
    bool last = report == &remote->last;
    if (!last) {
        post->remote = remote;
        post->next = remote->posts;
        remote->posts = post;
        remote->count++;
    }
    grants_add_for(&post->named, &(struct effect){.kind = EFFECT_HTTP, .url = &url});
    json_strings(&post->headers, json, "headers");
    strings_extend(&post->credentials, &remote->server->headers);
    if (json_string(json, "session"))
        strings_take(&post->credentials, string_format("Mcp-Session-Id: %s", json_text(json, "session")));
    int64_t patience_ms = json_true(json, "one_way") ? ONE_WAY_MS : PATIENCE_MS;
    struct exchange_request request = {
        .boundary = "mcp",
        .credentials = &post->credentials,
        .covered = &post->named,
        .lasting = true,
        .closing = last,
        .masked = true,
        .total_ms = last ? LAST_MS : 0,
        .handle = &post->exchange,
        .http = {.method = json_text(json, "method"),
                 .url = &url,
                 .headers = &post->headers,
                 .body = buf_view(&post->report.body),
                 .first_byte_ms = patience_ms,
                 .idle_ms = patience_ms,
                 .max_bytes = MIB(64)},
    };
    if (call && call->number == json_integer(json, "call", 0)) {
        request.origin = call->origin;
        request.parent = call->number;
    }
    exchange_start(remote->run, &request, &handlers, post);
}

struct mcp_remote *mcp_remote_open(struct run *run, const struct mcp_server *server, struct order *order)
{
    struct mcp_remote *remote = memory_new(1, sizeof *remote);
    *remote = (struct mcp_remote){.run = run, .server = server, .order = order};
    return remote;
}

bool mcp_remote_serve(struct mcp_remote *remote, struct message *report, const struct action *call)
{
    if (message_is(report, "http_stop")) {
        struct post *post = remote->posts;
        while (post && json_integer(post->report.json, "request", 0) != json_integer(report->json, "request", 0))
            post = post->next;
        if (post)
            exchange_stop(post->exchange);
        return true;
    }
    if (!remote_permits(report->json) || remote->count == MAX_POSTS)
        return false;
    if (message_is(report, "http_last")) {
        message_free(&remote->last);
        remote->last.json = json_copy(report->json);
    } else if (message_is(report, "http")) {
        remote_start(remote, report, call);
    } else {
        return false;
    }
    return true;
}

void mcp_remote_close(struct mcp_remote **remote)
{
    AUTO_FREE struct mcp_remote *closing = *remote;
    if (!closing)
        return;
    *remote = NULL;
    for (struct post *post = closing->posts, *next; post; post = next) {
        next = post->next;
        post->remote = NULL;
        if (!json_true(post->report.json, "one_way"))
            exchange_stop(post->exchange);
    }
    if (json_get(closing->last.json, "method"))
        remote_start(closing, &closing->last, NULL);
    message_free(&closing->last);
}
