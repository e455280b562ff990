#include "core/gate/network/exchange.h"

#include "core/gate/network/hosts.h"
#include "core/gate/state.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_REDIRECTS = 5, MOVED = 301, FOUND = 302, SEE_OTHER = 303 };

struct exchange {
    struct action action;
    struct exchange_request request;
    const struct http_handlers *handlers;
    void *context;
    struct url url;
    struct model_site site; /* of the endpoint whose models it lists */
    bool at_origin;         /* no redirect has left the first origin; one that comes back does not count */
    bool bodiless;          /* a redirect has turned it into a GET */
    int redirects;
    struct host_check check;
    struct transfer *transfer;
    struct watch *deadline;
    int status;
    char *redirect;
};

static void record_egress(struct exchange *exchange, const struct error *failure)
{
    struct run *run = exchange->action.run;
    struct http_totals totals = {0};
    if (exchange->transfer)
        totals = run->parts->http->totals(exchange->transfer);
    cJSON *event = action_event(&exchange->action, EVENT_EGRESS);
    json_set_string(event, "boundary", exchange->request.boundary);
    json_set_string(event, "host", exchange->url.host.name);
    json_set_integer(event, "port", exchange->url.host.port);
    hosts_describe_route(event, &exchange->check);
    if (exchange->status)
        json_set_integer(event, "status", exchange->status);
    json_set_string(event, "outcome", failure ? error_kind_name(failure->kind) : "done");
    json_set_integer(event, "bytes_sent", (int64_t)totals.sent);
    json_set_integer(event, "bytes_received", (int64_t)totals.received);
    events_emit(run_events(run), event, VIEW(""));
}

static void on_head(void *context, const struct http_head *head)
{
    struct exchange *exchange = context;
    exchange->status = head->status;
    string_replace(&exchange->redirect, head->redirect);
    if (!head->redirect)
        exchange->handlers->head(exchange->context, head);
}

static void on_data(void *context, struct view bytes)
{
    struct exchange *exchange = context;
    if (!exchange->redirect)
        exchange->handlers->data(exchange->context, bytes);
}

static void on_done(void *context, const struct error *failure)
{
    struct exchange *exchange = context;
    record_egress(exchange, failure);
    exchange->transfer = NULL;
    hosts_finish(&exchange->check, failure);
}

static void gather_headers(struct strings *headers, const struct exchange *exchange)
{
    const struct strings *given = exchange->request.http.headers;
    for (size_t i = 0; given && i < given->count; i++) {
        struct view start = view_slice(view_of(given->items[i]), 0, strlen("content-"));
        if (!exchange->bodiless || !view_is_caseless(start, "content-"))
            strings_add(headers, given->items[i]);
    }
    if (exchange->at_origin && exchange->request.credentials)
        strings_extend(headers, exchange->request.credentials);
}

static void cut_short(struct exchange *exchange, const struct error *why)
{
    record_egress(exchange, why);
    exchange->action.run->parts->http->cancel(exchange->transfer);
    action_finish(&exchange->action, why);
}

static void on_deadline(void *context, int detail)
{
    (void)detail;
    struct exchange *exchange = context;
    exchange->deadline = NULL;
    struct error err;
    error_format(&err, ERROR_TIMEOUT, "%s took more than %g seconds", exchange->url.host.name,
                 (double)exchange->request.total_ms / 1000);
    cut_short(exchange, &err);
}

static void perform(struct action *action)
{
    static const struct http_handlers handlers = {on_head, on_data, on_done};
    struct exchange *exchange = action->owner;
    struct run *run = action->run;
    AUTO_STRINGS struct strings headers = {0};
    gather_headers(&headers, exchange);
    struct http_request request = exchange->request.http;
    request.url = &exchange->url;
    request.headers = &headers;
    request.route = hosts_route(&exchange->check, action);
    if (exchange->bodiless) {
        request.method = "GET";
        request.body = VIEW("");
    }
    struct error err;
    exchange->transfer = run->parts->http->start(run->http, &request, &handlers, exchange, &err);
    for (size_t i = 0; i < headers.count; i++)
        memory_wipe(headers.items[i], strlen(headers.items[i]));
    if (!exchange->transfer)
        on_done(exchange, &err);
    else if (exchange->request.total_ms)
        exchange->deadline = loop_timer(run_loop(run), exchange->request.total_ms, on_deadline, exchange);
}

static void stop(struct action *action)
{
    struct exchange *exchange = action->owner;
    struct error err;
    error_format(&err, ERROR_INTERRUPTED, "the request was interrupted");
    cut_short(exchange, &err);
}

static void submit(struct run *run, struct exchange *exchange);

/* As browsers do: 307 and 308 repeat the request, and the others ask for a GET in place of a POST. */
static bool drops_body(int status, const char *method)
{
    if (status == SEE_OTHER)
        return !string_equal(method, "HEAD");
    return (status == MOVED || status == FOUND) && string_equal(method, "POST");
}

static bool refuse_downgrade(struct exchange *exchange, const struct url *next, struct error *err)
{
    struct run *run = exchange->action.run;
    struct effect effect = {.kind = EFFECT_HTTP, .url = next};
    struct ruling why;
    ruling_set(&why, "built-in", "redirect from https to http");
    judge_explain(err, &effect, &why);
    cJSON *event = events_violation(run_events(run), effect_kind_name(effect.kind), &why, err->message);
    json_set_integer(event, "action", exchange->action.number);
    json_set_string(event, "host", next->host.name);
    events_emit(run_events(run), event, VIEW(""));
    return false;
}

static bool aim_at_redirect(struct exchange *exchange, struct error *err)
{
    AUTO_FREE char *location = exchange->redirect;
    exchange->redirect = NULL;
    exchange->bodiless = exchange->bodiless || drops_body(exchange->status, exchange->request.http.method);
    exchange->status = 0;
    AUTO_URL struct url next = {0};
    if (++exchange->redirects > MAX_REDIRECTS)
        return error_set(err, ERROR_FAILED, "%s redirected more than %d times", exchange->url.host.name, MAX_REDIRECTS);
    if (!url_parse(&next, view_of(location), err))
        return error_prefix(err, "%s redirected to a URL that cannot be used", exchange->url.host.name);
    if (exchange->url.secure && !next.secure)
        return refuse_downgrade(exchange, &next, err);
    exchange->at_origin = exchange->at_origin && url_same_origin(&next, &exchange->url);
    url_free(&exchange->url);
    exchange->url = next;
    next = (struct url){0};
    return true;
}

static void finished(struct action *action, const struct error *failure)
{
    struct exchange *exchange = action->owner;
    struct error err;
    watch_cancel(&exchange->deadline);
    if (!failure && exchange->redirect) {
        if (aim_at_redirect(exchange, &err)) {
            submit(action->run, exchange);
            return;
        }
        failure = &err;
    }
    if (exchange->request.last_url)
        url_write(exchange->request.last_url, &exchange->url);
    exchange->handlers->done(exchange->context, failure);
    url_free(&exchange->url);
    free(exchange->redirect);
    free(exchange);
}

static bool show(const struct action *action, size_t index, cJSON *effect)
{
    (void)index;
    const struct exchange *exchange = action->owner;
    if (exchange->request.masked) {
        AUTO_BUF struct buf url = {0};
        secrets_mask(&url, run_secrets(action->run), view_of(json_text(effect, "url")));
        json_set_view(effect, "url", buf_view(&url));
    }
    return true;
}

static void submit(struct run *run, struct exchange *exchange)
{
    static const struct action_ops ops = {.show = show, .perform = perform, .stop = stop, .finished = finished};
    const struct exchange_request *request = &exchange->request;
    bool model = (exchange->request.model || exchange->request.listed) && exchange->at_origin;
    exchange->action = (struct action){.ops = &ops,
                                       .owner = exchange,
                                       .parent = exchange->redirects ? exchange->action.number : request->parent,
                                       .origin = request->origin,
                                       .lasting = request->lasting,
                                       .closing = request->parting,
                                       .covered = request->covered};
    action_add(&exchange->action, (struct effect){.kind = model ? EFFECT_MODEL : EFFECT_HTTP,
                                                  .text = model ? exchange->request.model : NULL,
                                                  .listed = model && request->listed ? &exchange->site : NULL,
                                                  .url = &exchange->url});
    action_submit(run_actions(run), &exchange->action);
}

void exchange_start(struct run *run, const struct exchange_request *request, const struct http_handlers *handlers,
                    void *context)
{
    struct exchange *exchange = memory_new(1, sizeof *exchange);
    *exchange = (struct exchange){.request = *request, .handlers = handlers, .context = context, .at_origin = true};
    exchange->url = *request->http.url;
    exchange->url.target = string_copy(request->http.url->target);
    if (request->listed)
        exchange->site = endpoint_site(request->listed);
    if (request->handle)
        *request->handle = exchange;
    submit(run, exchange);
}

void exchange_stop(struct exchange *exchange)
{
    action_stop(&exchange->action);
}
