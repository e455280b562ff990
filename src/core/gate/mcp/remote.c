#include "core/gate/mcp/remote.h"

#include "core/gate/network/exchange.h"
#include "core/proto/fields.h"

#include <stdlib.h>
#include <string.h>

/* The worker gives up on a server long before this many requests are open. */
enum { MAX_POSTS = 64 };
/* The worker keeps a request's own time limit. The end of a run waits LAST_MS for a session to be ended. */
enum { PATIENCE_MS = 24 * 3600 * 1000, ONE_WAY_MS = 10000, LAST_MS = 1000 };

/* It holds all that its exchange borrows, so that it can outlast the link. */
struct mcp_post {
    struct mcp_member *member; /* NULL once nobody wants the response */
    struct mcp_post *next;
    struct message report;
    struct exchange *exchange;
    struct strings headers;
    struct strings credentials;
};

/* Takes `message`. */
static void remote_pass_on(const struct mcp_post *post, cJSON *message, struct view body)
{
    json_set_integer(message, "request", json_integer(post->report.json, "request", 0));
    if (post->member)
        order_send(post->member->link->connection, message, body);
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

static void remote_on_done(void *context, const struct error *failure)
{
    AUTO_FREE struct mcp_post *post = context;
    if (post->member) {
        cJSON *message = message_new("done");
        struct error masked;
        if (failure) {
            mcp_mask_error(&masked, post->member->run, failure);
            message_set_error(message, &masked);
        }
        remote_pass_on(post, message, VIEW(""));
        struct mcp_post **place = &post->member->link->posts;
        while (*place != post)
            place = &(*place)->next;
        *place = post->next;
        post->member->link->post_count--;
    }
    strings_wipe(&post->credentials);
    strings_free(&post->headers);
    message_free(&post->report);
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
static void remote_start(struct mcp_member *member, struct message *report)
{
    static const struct http_handlers handlers = {remote_on_head, remote_on_data, remote_on_done};
    struct mcp_link *link = member->link;
    struct mcp_post *post = memory_new(1, sizeof *post);
    *post = (struct mcp_post){.report = *report};
    *report = (struct message){0};
    const cJSON *json = post->report.json;
    bool last = report == &link->last;
    if (!last) {
        post->member = member;
        post->next = link->posts;
        link->posts = post;
        link->post_count++;
    }
    json_strings(&post->headers, json, "headers");
    for (struct view fields = member->details, header; field_next(&fields, &header);)
        strings_take(&post->credentials, view_copy(header));
    if (json_string(json, "session"))
        strings_take(&post->credentials, string_format("Mcp-Session-Id: %s", json_text(json, "session")));
    int64_t patience_ms = json_true(json, "one_way") ? ONE_WAY_MS : PATIENCE_MS;
    struct exchange_request request = {
        .boundary = "mcp",
        .credentials = &post->credentials,
        .covered = &member->hosts,
        .lasting = true,
        .closing = last,
        .masked = true,
        .total_ms = last ? LAST_MS : 0,
        .handle = &post->exchange,
        .http = {.method = json_text(json, "method"),
                 .url = &member->url,
                 .headers = &post->headers,
                 .body = buf_view(&post->report.body),
                 .first_byte_ms = patience_ms,
                 .idle_ms = patience_ms,
                 .max_bytes = MIB(64)},
    };
    if (link->call && link->call->number == json_integer(json, "call", 0)) {
        request.origin = link->call->origin;
        request.parent = link->call->number;
    }
    exchange_start(member->run, &request, &handlers, post);
}

bool mcp_remote_serve(struct mcp_member *member, struct message *report)
{
    struct mcp_link *link = member->link;
    if (message_is(report, "http_stop")) {
        struct mcp_post *post = link->posts;
        while (post && json_integer(post->report.json, "request", 0) != json_integer(report->json, "request", 0))
            post = post->next;
        if (post)
            exchange_stop(post->exchange);
        return true;
    }
    if (!remote_permits(report->json) || link->post_count == MAX_POSTS)
        return false;
    if (message_is(report, "http_last")) {
        message_free(&link->last);
        link->last.json = json_copy(report->json);
    } else if (message_is(report, "http")) {
        remote_start(member, report);
    } else {
        return false;
    }
    return true;
}

void mcp_remote_close(struct mcp_member *member)
{
    struct mcp_link *link = member->link;
    for (struct mcp_post *post; (post = link->posts);) {
        link->posts = post->next;
        post->member = NULL;
        if (!json_true(post->report.json, "one_way"))
            exchange_stop(post->exchange);
    }
    if (json_get(link->last.json, "method"))
        remote_start(member, &link->last);
    message_free(&link->last);
}
