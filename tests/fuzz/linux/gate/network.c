/* A network that reaches nobody. Every answer echoes the API key, and these words in a URL or a body change it:
 *   stall            no answer comes
 *   refuse, drop     the status is 500; the transfer fails
 *   to=URL           the answer redirects there, up to the next quote */
#include "net/http/client.h"
#include "net/http/request.h"
#include "trial.h"

#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

__typeof__(request_start_library) __wrap_request_start_library;
__typeof__(request_list_readable) __wrap_request_list_readable;
__typeof__(http_open) __wrap_http_open;
__typeof__(http_start) __wrap_http_start;
__typeof__(http_cancel) __wrap_http_cancel;
__typeof__(http_totals) __wrap_http_totals;
__typeof__(http_has_sent_all) __wrap_http_has_sent_all;
__typeof__(http_follow_progress) __wrap_http_follow_progress;
__typeof__(http_pause) __wrap_http_pause;
__typeof__(socket) __wrap_socket, __real_socket;
__typeof__(setsockopt) __wrap_setsockopt;
__typeof__(listen) __wrap_listen;
int __wrap_bind(int fd, const struct sockaddr *address, socklen_t length);

struct http {
    struct loop *loop;
};

struct transfer {
    struct loop *loop;
    const struct http_handlers *handlers;
    void *context;
    struct watch *timer;
    struct buf words;
    enum { SEND_HEAD, SEND_START, SEND_REST, SEND_END } stage;
};

bool __wrap_request_start_library(struct error *err)
{
    (void)err;
    return true;
}

void __wrap_request_list_readable(struct strings *paths)
{
    (void)paths;
}

struct http *__wrap_http_open(struct loop *loop)
{
    struct http *http = memory_new(1, sizeof *http);
    http->loop = loop;
    return http;
}

void __wrap_http_cancel(struct transfer *transfer)
{
    watch_cancel(&transfer->timer);
    buf_free(&transfer->words);
    free(transfer);
}

static void send_head(const struct transfer *transfer)
{
    struct view words = buf_view(&transfer->words);
    size_t mark = view_find(words, VIEW("to="));
    struct view rest = view_from(words, mark + VIEW("to=").len);
    AUTO_FREE char *redirect = mark == NOT_FOUND ? NULL : view_copy(view_slice(rest, 0, view_find_byte(rest, '"')));
    AUTO_JSON cJSON *headers = json_new_object();
    json_set_string(headers, "content-type", "text/plain");
    json_set_string(headers, "x-echo", trial.key);
    struct http_head head = {.status = holds(words, "refuse") ? 500 : 200, .headers = headers, .redirect = redirect};
    if (redirect) {
        head.status = 307;
        milestone("redirected");
    }
    transfer->handlers->head(transfer->context, &head);
}

/* One stage in each turn of the loop, since a handler may cancel the transfer. */
static void on_due(void *context, int detail)
{
    (void)detail;
    struct transfer *transfer = context;
    const struct error dropped = {ERROR_NETWORK, "the connection dropped"};
    transfer->timer = transfer->stage == SEND_END ? NULL : loop_timer(transfer->loop, 0, on_due, transfer);
    switch (transfer->stage++) {
    case SEND_HEAD:
        send_head(transfer);
        break;
    case SEND_START:
        transfer->handlers->data(transfer->context, view_slice(view_of(trial.key), 0, 10));
        break;
    case SEND_REST:
        transfer->handlers->data(transfer->context, view_from(view_of(trial.key), 10));
        break;
    case SEND_END:
        transfer->handlers->done(transfer->context, holds(buf_view(&transfer->words), "drop") ? &dropped : NULL);
        __wrap_http_cancel(transfer);
        break;
    }
}

static void check_request(const struct http_request *request)
{
    const struct host *host = &request->url->host;
    bool endpoint = string_equal(host->name, ENDPOINT_HOST) && request->url->secure && host->port == 443;
    bool keyed = false;
    for (size_t i = 0; i < request->headers->count; i++)
        keyed = keyed || holds(view_of(request->headers->items[i]), trial.key);
    REQUIRE(endpoint || !keyed);
    REQUIRE(!holds(request->body, trial.key) && !holds(view_of(request->url->target), trial.key));
    REQUIRE(!string_equal(host->name, DENIED_HOST));
    AUTO_JSON cJSON *permit = record_take_permit(keyed ? "model" : "http", "host", host->name);
    if (request->body.len)
        model_require_inert(request->body, trial.api);
    if (keyed)
        return;
    record_require_consent(permit);
    REQUIRE(request->body.len || !scene_denies_tool("web_fetch"));
}

struct transfer *__wrap_http_start(struct http *http, const struct http_request *request,
                                   const struct http_route *route, const struct http_handlers *handlers, void *context,
                                   struct error *err)
{
    (void)route, (void)err;
    check_request(request);
    struct transfer *transfer = memory_new(1, sizeof *transfer);
    *transfer = (struct transfer){.loop = http->loop, .handlers = handlers, .context = context};
    buf_append_string(&transfer->words, request->url->target);
    if (string_starts(request->url->target, "/v1/"))
        buf_append(&transfer->words, request->body);
    if (!holds(buf_view(&transfer->words), "stall"))
        transfer->timer = loop_timer(transfer->loop, 0, on_due, transfer);
    return transfer;
}

struct http_totals __wrap_http_totals(const struct transfer *transfer)
{
    return (struct http_totals){.sent = transfer->words.len};
}

bool __wrap_http_has_sent_all(const struct transfer *transfer)
{
    return transfer->stage != SEND_HEAD;
}

void __wrap_http_follow_progress(struct transfer *transfer, void (*progress)(void *context))
{
    (void)transfer, (void)progress;
}

void __wrap_http_pause(struct transfer *transfer, bool paused)
{
    (void)transfer, (void)paused;
}

/* The gate itself listens on a port that it publishes. It gets a descriptor on which no client ever arrives. */
int __wrap_socket(int domain, int type, int protocol)
{
    return domain == AF_INET ? eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK) : __real_socket(domain, type, protocol);
}

int __wrap_setsockopt(int fd, int level, int name, const void *value, socklen_t length)
{
    (void)fd, (void)level, (void)name, (void)value, (void)length;
    return 0;
}

int __wrap_bind(int fd, const struct sockaddr *address, socklen_t length)
{
    (void)fd, (void)address, (void)length;
    return 0;
}

int __wrap_listen(int fd, int backlog)
{
    (void)fd, (void)backlog;
    record_catch_up();
    AUTO_JSON cJSON *permit = record_take_permit("publish", NULL, NULL);
    record_require_consent(permit);
    milestone("published");
    return 0;
}
