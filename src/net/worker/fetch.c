#include "net/worker/fetch.h"

#include "net/http/client.h"
#include "net/worker/admission.h"
#include "net/worker/model_check.h"

#include <stdlib.h>
#include <string.h>

#define MAX_BACKLOG KIB(256)
enum { MOVED = 301, FOUND = 302, SEE_OTHER = 303 };

struct fetch {
    struct net *net;
    struct fetch *next;
    struct task *task;
    struct admission admission;
    struct transfer *transfer;
    struct http_totals reported;
    bool all_sent;   /* the gate has been told that no more will leave */
    bool redirected; /* so its body is read and dropped */
    bool paused;     /* by the gate */
};

static void fetch_report(struct fetch *fetch, cJSON *report, struct view body)
{
    fetch->reported = http_totals(fetch->transfer);
    if (!fetch->all_sent && http_has_sent_all(fetch->transfer)) {
        fetch->all_sent = true;
        json_set_bool(report, "all_sent", true);
    }
    admission_describe(report, &fetch->admission, fetch->reported);
    task_report(fetch->task, report, body);
}

static void fetch_pace(struct fetch *fetch)
{
    http_pause(fetch->transfer, fetch->paused || peer_backlog(service_peer(fetch->net->service)) > MAX_BACKLOG);
}

static void fetch_on_head(void *context, const struct http_head *head)
{
    struct fetch *fetch = context;
    cJSON *report = message_new("head");
    json_set_integer(report, "status", head->status);
    json_set(report, "headers", json_copy(head->headers));
    json_set_string(report, "redirect", head->redirect);
    fetch->redirected = head->redirect != NULL;
    fetch_report(fetch, report, VIEW(""));
}

static void fetch_on_data(void *context, struct view bytes)
{
    struct fetch *fetch = context;
    if (fetch->redirected)
        return;
    fetch_report(fetch, message_new("data"), bytes);
    fetch_pace(fetch);
}

/* The gate must know what has left even if it stops the request, or this process dies. */
static void fetch_on_progress(void *context)
{
    struct fetch *fetch = context;
    if (http_totals(fetch->transfer).sent > fetch->reported.sent)
        fetch_report(fetch, message_new("progress"), VIEW(""));
}

static void fetch_on_done(void *context, const struct error *failure)
{
    AUTO_FREE struct fetch *fetch = context;
    cJSON *fields = json_new_object();
    if (fetch->transfer)
        fetch->reported = http_totals(fetch->transfer);
    admission_describe(fields, &fetch->admission, fetch->reported);
    json_set_bool(fields, "all_sent", true);
    task_reply(fetch->task, failure, fields, VIEW(""));
    struct fetch **link = &fetch->net->fetches;
    while (*link != fetch)
        link = &(*link)->next;
    *link = fetch->next;
    net_note_orders(fetch->net);
    admission_free(&fetch->admission);
}

static void fetch_on_message(void *context, struct message *message)
{
    struct fetch *fetch = context;
    if (!message_is(message, "cancel")) {
        fetch->paused = message_is(message, "pause");
        fetch_pace(fetch);
        return;
    }
    http_cancel(fetch->transfer);
    fetch->transfer = NULL;
    fetch_on_done(fetch, &(struct error){ERROR_INTERRUPTED, "the request was interrupted"});
}

/* As browsers do: 307 and 308 repeat the request, and the others ask for a GET in place of a POST. */
static bool fetch_has_lost_body(const cJSON *order)
{
    const cJSON *status;
    cJSON_ArrayForEach(status, json_array(order, "redirects")) {
        if (status->valueint == SEE_OTHER && !json_is(order, "method", "HEAD"))
            return true;
        if ((status->valueint == MOVED || status->valueint == FOUND) && json_is(order, "method", "POST"))
            return true;
    }
    return false;
}

/* A request that a redirect has turned into a GET loses the headers that described its body. */
static void fetch_gather_headers(struct strings *headers, const cJSON *order)
{
    AUTO_STRINGS struct strings given = {0};
    json_strings(&given, order, "headers");
    for (size_t i = 0; i < given.count; i++) {
        struct view start = view_slice(view_of(given.items[i]), 0, strlen("content-"));
        if (!fetch_has_lost_body(order) || !view_is_caseless(start, "content-"))
            strings_add(headers, given.items[i]);
    }
    json_strings(headers, order, "credentials");
}

static bool fetch_keep_to_endpoint(struct net *net, const struct url *url, struct error *err)
{
    if (!net->endpoint.host.name[0])
        net->endpoint = (struct url){.secure = url->secure, .host = url->host};
    return url_same_origin(&net->endpoint, url) ||
           error_set(err, ERROR_DENIED, "the model's network process serves one endpoint, and this is another");
}

/* Only a request for the list of models needs no check, and it has no body. The gate records ERROR_CHECK as a
 * violation. */
static bool fetch_check_form(const cJSON *order, struct view body, struct error *err)
{
    int api = name_index(api_names, json_text(order, "api"));
    if (body.len == 0 && json_is(order, "method", "GET"))
        return true;
    if (api < 0)
        return error_set(err, ERROR_CHECK, "the model request names no API");
    if (model_check(body, (enum api)api, json_text(order, "model"), err))
        return true;
    err->kind = ERROR_CHECK;
    return false;
}

static bool fetch_start(struct fetch *fetch, struct message *order, bool for_model, struct error *err)
{
    static const struct http_handlers handlers = {.head = fetch_on_head, .data = fetch_on_data, .done = fetch_on_done};
    struct admission *admission = &fetch->admission;
    if (!admission_read(admission, order, err) ||
        (for_model && !fetch_keep_to_endpoint(fetch->net, &admission->url, err)))
        return false;
    if (for_model && !fetch_check_form(admission->order, buf_view(&order->body), err))
        return false;
    AUTO_STRINGS struct strings headers = {0};
    fetch_gather_headers(&headers, admission->order);
    struct http_request request = {.method = json_text(admission->order, "method"),
                                   .url = &admission->url,
                                   .headers = &headers,
                                   .body = buf_view(&order->body),
                                   .first_byte_ms = json_integer(admission->order, "first_byte_ms", 0),
                                   .idle_ms = json_integer(admission->order, "idle_ms", 0),
                                   .max_bytes = (size_t)json_integer(admission->order, "max_bytes", 0),
                                   .trickles = json_true(admission->order, "trickles")};
    if (fetch_has_lost_body(admission->order)) {
        request.method = "GET";
        request.body = VIEW("");
    }
    struct http_route route = admission_route(admission);
    route.shared = for_model;
    fetch->transfer = http_start(fetch->net->http, &request, &route, &handlers, fetch, err);
    if (fetch->transfer)
        http_follow_progress(fetch->transfer, fetch_on_progress);
    return fetch->transfer != NULL;
}

static void fetch_serve(struct net *net, struct task *task, struct message *order, bool for_model)
{
    struct fetch *fetch = memory_new(1, sizeof *fetch);
    *fetch = (struct fetch){.net = net, .next = net->fetches, .task = task};
    net->fetches = fetch;
    net->stays = net->stays || json_true(order->json, "stays");
    net_note_orders(net);
    struct error err;
    if (fetch_start(fetch, order, for_model, &err))
        task_listen(task, fetch_on_message, fetch);
    else
        fetch_on_done(fetch, &err);
}

void fetch_serve_web(void *net, struct task *task, struct message *order)
{
    fetch_serve(net, task, order, false);
}

void fetch_serve_model(void *net, struct task *task, struct message *order)
{
    fetch_serve(net, task, order, true);
}

void fetch_resume_all(void *net)
{
    for (struct fetch *fetch = ((struct net *)net)->fetches; fetch; fetch = fetch->next)
        fetch_pace(fetch);
}
