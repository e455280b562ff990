#include "core/gate/network/exchange.h"

#include "core/decide/action_events.h"
#include "core/gate/network/egress.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_REDIRECTS = 5, FIRST_STATUS = 200, LAST_STATUS = 999 };
/* More than the worker adds to a request: the lines that libcurl writes, and those for a company proxy. */
#define MAX_ADDED_HEADERS KIB(2)

struct exchange {
    struct egress egress;
    struct exchange_request request;
    const struct http_handlers *handlers;
    void *context;
    struct model_site site; /* of the endpoint whose models it lists */
    bool at_origin;         /* no redirect has left the first origin; one that comes back does not count */
    cJSON *redirects;  /* the status of each so far, from which the worker knows the method and whether a body goes */
    int64_t most_sent; /* what may have left, until the worker has said that its count is complete */
    struct watch *deadline;
    size_t received; /* of the body */
    int status;
    char *redirect;
};

static bool exchange_take_head(struct exchange *exchange, const cJSON *report)
{
    int64_t status = json_integer(report, "status", 0);
    const struct http_head head = {
        .status = (int)status, .headers = json_get(report, "headers"), .url = &exchange->egress.url};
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
    egress_note_progress(&exchange->egress, report->json);
    if (json_true(report->json, "all_sent"))
        exchange->most_sent = 0;
    if (message_is(report, "progress"))
        return true;
    if (message_is(report, "head"))
        return exchange_take_head(exchange, report->json);
    exchange->received += report->body.len;
    if (!message_is(report, "data") || !exchange->status || exchange->redirect ||
        exchange->received > exchange->request.http.max_bytes)
        return false;
    exchange->handlers->data(exchange->context, buf_view(&report->body));
    return true;
}

/* `reply` is NULL if the request was cut short. Nobody waits for the worker then, so its last count is not known. */
static void exchange_on_done(void *context, struct message *reply, const struct error *failure)
{
    struct exchange *exchange = context;
    struct egress *egress = &exchange->egress;
    const cJSON *fields = reply ? reply->json : NULL;
    watch_cancel(&exchange->deadline);
    egress_note_progress(egress, fields);
    if (!json_true(fields, "all_sent") && exchange->most_sent > egress->sent)
        egress->sent = exchange->most_sent;
    cJSON *event = egress_event(egress, &egress->action, failure);
    if (exchange->status)
        json_set_integer(event, "status", exchange->status);
    events_emit(run_events(egress->action.run), event, VIEW(""));
    egress_finish(egress, fields, failure);
}

static void exchange_on_stop(struct action *action)
{
    struct exchange *exchange = action->owner;
    order_abandon(&exchange->egress.order);
    exchange_on_done(exchange, NULL, &(struct error){ERROR_INTERRUPTED, "the request was interrupted"});
}

static void exchange_on_deadline(void *context, int detail)
{
    (void)detail;
    struct exchange *exchange = context;
    struct error err;
    error_format(&err, ERROR_TIMEOUT, "%s took more than %g seconds", exchange->egress.url.host.name,
                 (double)exchange->request.total_ms / 1000);
    exchange->deadline = NULL;
    order_abandon(&exchange->egress.order);
    exchange_on_done(exchange, NULL, &err);
}

/* Credentials go only where the first URL led. Those of a model also choose its worker, together with the origin. */
static void exchange_perform(struct action *action)
{
    static const struct order_handlers handlers = {.done = exchange_on_done, .report = exchange_on_report};
    struct exchange *exchange = action->owner;
    const struct exchange_request *request = &exchange->request;
    bool for_model = action->effects->kind == EFFECT_MODEL;
    bool stays = for_model && request->origin.who == BY_AGENT;
    cJSON *order = egress_new_order("request", action, NULL);
    json_set_string(order, "method", request->http.method);
    json_set_string(order, "model", action->effects->text);
    json_set_string(order, "api", request->api);
    json_set(order, "redirects", json_copy(exchange->redirects));
    json_set_integer(order, "first_byte_ms", request->http.first_byte_ms);
    json_set_integer(order, "idle_ms", request->http.idle_ms);
    json_set_integer(order, "max_bytes", (int64_t)request->http.max_bytes);
    json_set_bool(order, "trickles", request->http.trickles);
    json_set_bool(order, "stays", stays);
    AUTO_BUF struct buf text = {0};
    url_write_origin(&text, &exchange->egress.url);
    if (request->credentials && exchange->at_origin) {
        json_set_strings(order, "credentials", request->credentials);
        strings_join(&text, request->credentials, "\r\n");
    }
    const struct digest endpoint = for_model ? digest_of(buf_view(&text)) : (struct digest){0};
    if (request->http.headers) {
        json_set_strings(order, "headers", request->http.headers);
        strings_join(&text, request->http.headers, "\r\n");
    }
    exchange->most_sent =
        (int64_t)(text.len + strlen(exchange->egress.url.target) + request->http.body.len + MAX_ADDED_HEADERS);
    memory_wipe(text.data, text.len);
    struct worker *worker = net_workers_get(action->run, endpoint.hex);
    exchange->egress.order = worker_order(worker, action->permit, order, request->http.body, &handlers, exchange);
    if (stays)
        net_workers_keep_only(action->run, endpoint.hex);
    if (request->total_ms)
        exchange->deadline = loop_timer(run_loop(action->run), request->total_ms, exchange_on_deadline, exchange);
}

static void exchange_submit(struct run *run, struct exchange *exchange);

static bool exchange_aim_at_redirect(struct exchange *exchange, struct error *err)
{
    struct egress *egress = &exchange->egress;
    AUTO_URL struct url next = {0};
    json_set_integer(exchange->redirects, NULL, exchange->status);
    if (cJSON_GetArraySize(exchange->redirects) > MAX_REDIRECTS)
        return error_set(err, ERROR_FAILED, "%s redirected more than %d times", egress->url.host.name, MAX_REDIRECTS);
    if (!url_parse(&next, view_of(exchange->redirect), err))
        return error_prefix(err, "%s redirected to a URL that cannot be used", egress->url.host.name);
    if (egress->url.secure && !next.secure) {
        const struct effect effect = {.kind = EFFECT_HTTP, .url = &next};
        struct ruling why;
        ruling_set(&why, "built-in", "redirect from https to http");
        action_record_violation(run_events(egress->action.run), &egress->action, &effect, &why, err);
        return false;
    }
    exchange->at_origin = exchange->at_origin && url_same_origin(&next, &egress->url);
    exchange->status = 0;
    string_replace(&exchange->redirect, NULL);
    url_free(&egress->url);
    egress->url = next;
    next = (struct url){0};
    return true;
}

static void exchange_finished(struct action *action, const struct error *failure)
{
    struct exchange *exchange = action->owner;
    struct error err;
    if (!failure && exchange->redirect) {
        if (exchange_aim_at_redirect(exchange, &err)) {
            exchange_submit(action->run, exchange);
            return;
        }
        failure = &err;
    }
    exchange->handlers->done(exchange->context, failure);
    url_free(&exchange->egress.url);
    json_free_variable(&exchange->redirects);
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
    struct egress *egress = &exchange->egress;
    bool model = (request->model || request->listed) && exchange->at_origin;
    int64_t parent = exchange->redirects->child ? egress->action.number : request->parent;
    *egress = (struct egress){.boundary = request->boundary, .url = egress->url};
    egress->action = (struct action){.ops = &ops,
                                     .owner = exchange,
                                     .parent = parent,
                                     .origin = request->origin,
                                     .lasting = request->lasting,
                                     .closing = request->closing,
                                     .covered = request->covered};
    action_add(&egress->action, (struct effect){.kind = model ? EFFECT_MODEL : EFFECT_HTTP,
                                                .text = model ? request->model : NULL,
                                                .listed = model && request->listed ? &exchange->site : NULL,
                                                .url = &egress->url});
    action_submit(run_actions(run), &egress->action);
}

void exchange_start(struct run *run, const struct exchange_request *request, const struct http_handlers *handlers,
                    void *context)
{
    struct exchange *exchange = memory_new(1, sizeof *exchange);
    *exchange = (struct exchange){.request = *request, .handlers = handlers, .context = context, .at_origin = true};
    exchange->redirects = json_new_array();
    exchange->egress.url = *request->http.url;
    exchange->egress.url.target = string_copy(request->http.url->target);
    if (request->listed)
        exchange->site = endpoint_site(request->listed);
    if (request->handle)
        *request->handle = exchange;
    exchange_submit(run, exchange);
}

void exchange_stop(struct exchange *exchange)
{
    action_stop(&exchange->egress.action);
}

void exchange_pause(struct exchange *exchange, bool paused)
{
    if (exchange->egress.order)
        order_send(exchange->egress.order, message_new(paused ? "pause" : "resume"), VIEW(""));
}
