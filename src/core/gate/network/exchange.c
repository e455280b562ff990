#include "core/gate/network/exchange.h"

#include "core/gate/network/net_workers.h"
#include "core/gate/network/route.h"

#include <stdlib.h>

enum { MAX_REDIRECTS = 5, MOVED = 301, FOUND = 302, SEE_OTHER = 303, FIRST_STATUS = 200, LAST_STATUS = 999 };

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
    struct net_order order;
    size_t received; /* of the body */
    struct watch *deadline;
    int status;
    char *redirect;
};

static void exchange_record(struct exchange *exchange, const struct error *failure)
{
    cJSON *event =
        net_order_egress(&exchange->order, &exchange->action, exchange->request.boundary, &exchange->url.host, failure);
    if (exchange->status)
        json_set_integer(event, "status", exchange->status);
    events_emit(run_events(exchange->action.run), event, VIEW(""));
}

static bool exchange_take_head(struct exchange *exchange, const cJSON *report)
{
    int64_t status = json_integer(report, "status", 0);
    const struct http_head head = {.status = (int)status, .headers = json_get(report, "headers")};
    if (exchange->status || status < FIRST_STATUS || status > LAST_STATUS)
        return false;
    exchange->status = head.status;
    string_replace(&exchange->redirect, json_string(report, "redirect"));
    if (!exchange->redirect)
        exchange->handlers->head(exchange->context, &head);
    return true;
}

static bool exchange_on_report(void *context, struct message *report)
{
    struct exchange *exchange = context;
    if (message_is(report, "head"))
        return exchange_take_head(exchange, report->json);
    if (!message_is(report, "data"))
        return message_is(report, "progress");
    exchange->received += report->body.len;
    if (!exchange->status || exchange->redirect || exchange->received > exchange->request.http.max_bytes)
        return false;
    exchange->handlers->data(exchange->context, buf_view(&report->body));
    return true;
}

static void exchange_on_done(void *context, struct message *reply, const struct error *failure)
{
    struct exchange *exchange = context;
    exchange_record(exchange, failure);
    route_finish(&exchange->action, reply->json, failure);
}

/* It does not wait for the worker, so the record has the bytes that had been reported by then. */
static void exchange_cut_short(struct exchange *exchange, const struct error *why)
{
    exchange_record(exchange, why);
    net_order_abandon(&exchange->order);
    action_finish(&exchange->action, why);
}

static void exchange_on_deadline(void *context, int detail)
{
    (void)detail;
    struct exchange *exchange = context;
    exchange->deadline = NULL;
    struct error err;
    error_format(&err, ERROR_TIMEOUT, "%s took more than %g seconds", exchange->url.host.name,
                 (double)exchange->request.total_ms / 1000);
    exchange_cut_short(exchange, &err);
}

static bool exchange_is_for_model(const struct exchange *exchange)
{
    return (exchange->request.model || exchange->request.listed) && exchange->at_origin;
}

/* Tells one endpoint, with one key, from any other. */
static struct digest exchange_identify_endpoint(const struct exchange *exchange)
{
    AUTO_BUF struct buf text = {0};
    url_write_origin(&text, &exchange->url);
    if (exchange->request.credentials)
        strings_join(&text, exchange->request.credentials, "\n");
    struct digest digest = digest_of(buf_view(&text));
    memory_wipe(text.data, text.len);
    return digest;
}

static void exchange_perform(struct action *action)
{
    static const struct order_handlers handlers = {.done = exchange_on_done, .report = exchange_on_report};
    struct exchange *exchange = action->owner;
    const struct exchange_request *request = &exchange->request;
    bool model = exchange_is_for_model(exchange);
    const struct effect *effect = permit_effect(action->permit, model ? EFFECT_MODEL : EFFECT_HTTP);
    cJSON *order = route_new_order("request", action, effect, NULL);
    json_set_string(order, "method", exchange->bodiless ? "GET" : request->http.method);
    json_set_bool(order, "bodiless", exchange->bodiless);
    if (request->http.headers)
        json_set_strings(order, "headers", request->http.headers);
    if (request->credentials && exchange->at_origin)
        json_set_strings(order, "credentials", request->credentials);
    json_set_integer(order, "first_byte_ms", request->http.first_byte_ms);
    json_set_integer(order, "idle_ms", request->http.idle_ms);
    json_set_integer(order, "max_bytes", (int64_t)request->http.max_bytes);
    json_set_bool(order, "trickles", request->http.trickles);
    exchange->order = (struct net_order){.handlers = &handlers, .context = exchange, .for_model = model};
    if (model) {
        exchange->order.endpoint = exchange_identify_endpoint(exchange);
        exchange->order.conversation = request->origin.who == BY_AGENT;
    }
    net_order_begin(&exchange->order, action->run);
    net_order_give(&exchange->order, action->permit, order, exchange->bodiless ? VIEW("") : request->http.body);
    if (request->total_ms)
        exchange->deadline = loop_timer(run_loop(action->run), request->total_ms, exchange_on_deadline, exchange);
}

static void exchange_on_stop(struct action *action)
{
    struct exchange *exchange = action->owner;
    struct error err;
    error_format(&err, ERROR_INTERRUPTED, "the request was interrupted");
    exchange_cut_short(exchange, &err);
}

static void exchange_submit(struct run *run, struct exchange *exchange);

/* As browsers do: 307 and 308 repeat the request, and the others ask for a GET in place of a POST. */
static bool exchange_drops_body(int status, const char *method)
{
    if (status == SEE_OTHER)
        return !string_equal(method, "HEAD");
    return (status == MOVED || status == FOUND) && string_equal(method, "POST");
}

static bool exchange_refuse_downgrade(struct exchange *exchange, const struct url *next, struct error *err)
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

static bool exchange_aim_at_redirect(struct exchange *exchange, struct error *err)
{
    AUTO_FREE char *location = exchange->redirect;
    exchange->redirect = NULL;
    exchange->bodiless = exchange->bodiless || exchange_drops_body(exchange->status, exchange->request.http.method);
    exchange->status = 0;
    AUTO_URL struct url next = {0};
    if (++exchange->redirects > MAX_REDIRECTS)
        return error_set(err, ERROR_FAILED, "%s redirected more than %d times", exchange->url.host.name, MAX_REDIRECTS);
    if (!url_parse(&next, view_of(location), err))
        return error_prefix(err, "%s redirected to a URL that cannot be used", exchange->url.host.name);
    if (exchange->url.secure && !next.secure)
        return exchange_refuse_downgrade(exchange, &next, err);
    exchange->at_origin = exchange->at_origin && url_same_origin(&next, &exchange->url);
    url_free(&exchange->url);
    exchange->url = next;
    next = (struct url){0};
    return true;
}

static void exchange_finished(struct action *action, const struct error *failure)
{
    struct exchange *exchange = action->owner;
    struct error err;
    watch_cancel(&exchange->deadline);
    if (!failure && exchange->redirect) {
        if (exchange_aim_at_redirect(exchange, &err)) {
            exchange_submit(action->run, exchange);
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

static bool exchange_show(const struct action *action, size_t index, cJSON *effect)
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

static void exchange_submit(struct run *run, struct exchange *exchange)
{
    static const struct action_ops ops = {
        .show = exchange_show, .perform = exchange_perform, .stop = exchange_on_stop, .finished = exchange_finished};
    const struct exchange_request *request = &exchange->request;
    bool model = exchange_is_for_model(exchange);
    exchange->action = (struct action){.ops = &ops,
                                       .owner = exchange,
                                       .parent = exchange->redirects ? exchange->action.number : request->parent,
                                       .origin = request->origin,
                                       .lasting = request->lasting,
                                       .closing = request->closing,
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
    exchange_submit(run, exchange);
}

void exchange_stop(struct exchange *exchange)
{
    action_stop(&exchange->action);
}

void exchange_pause(struct exchange *exchange, bool paused)
{
    if (exchange->order.order)
        order_send(exchange->order.order, message_new(paused ? "pause" : "resume"), VIEW(""));
}
