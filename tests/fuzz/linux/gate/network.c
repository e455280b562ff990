/* A network that reaches nobody. Every answer echoes the API key, and these words in a URL or a body change it:
 *   stall            no answer comes
 *   refuse, drop     the status is 500; the transfer fails
 *   to=URL           the answer redirects there, up to the next quote */
#include "trial.h"

#include <stdlib.h>
#include <sys/eventfd.h>

struct transfer {
    const struct http_handlers *handlers;
    void *context;
    struct watch *timer;
    struct buf words;
    enum { SEND_HEAD, SEND_START, SEND_REST, SEND_END } stage;
};

static struct http *stub_open(struct loop *loop)
{
    (void)loop;
    return NULL;
}

static void stub_close(struct http *http)
{
    (void)http;
}

static void stub_cancel(struct transfer *transfer)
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
    transfer->timer = transfer->stage == SEND_END ? NULL : loop_timer(trial.loop, 0, on_due, transfer);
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
        stub_cancel(transfer);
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

static struct transfer *stub_start(struct http *http, const struct http_request *request,
                                   const struct http_handlers *handlers, void *context, struct error *err)
{
    (void)http, (void)err;
    check_request(request);
    struct transfer *transfer = memory_new(1, sizeof *transfer);
    *transfer = (struct transfer){.handlers = handlers, .context = context};
    buf_append_string(&transfer->words, request->url->target);
    if (string_starts(request->url->target, "/v1/"))
        buf_append(&transfer->words, request->body);
    if (!holds(buf_view(&transfer->words), "stall"))
        transfer->timer = loop_timer(trial.loop, 0, on_due, transfer);
    return transfer;
}

static struct http_totals stub_totals(const struct transfer *transfer)
{
    return (struct http_totals){.sent = transfer->words.len};
}

static void stub_list_authorities(struct strings *paths)
{
    (void)paths;
}

const struct http_ops stub_http = {.list_authorities = stub_list_authorities,
                                   .open = stub_open,
                                   .close = stub_close,
                                   .start = stub_start,
                                   .totals = stub_totals,
                                   .cancel = stub_cancel};

/* Gives a descriptor on which no client ever arrives. */
static int stub_listen(uint16_t port, struct error *err)
{
    (void)port, (void)err;
    AUTO_JSON cJSON *permit = record_take_permit("publish", NULL, NULL);
    record_require_consent(permit);
    milestone("published");
    return eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
}

const struct tunnel_ops stub_tunnels = {.listen = stub_listen};
