#include "core/gate/network/net_workers.h"

#include "core/decide/action_events.h"
#include "core/store/proxy_variables.h"

#include <stdio.h>
#include <stdlib.h>

/* An idle worker waits this long for a redirect, a next page or a next connection. */
enum { LINGER_MS = 400 };

/* One entry of the run's list. It lasts for the run, while its process comes and goes. */
struct net_workers {
    struct net_workers *next;
    struct run *run;
    bool for_model;
    struct digest endpoint; /* empty until a model worker has its first order */
    struct worker *worker;
    size_t orders;
    bool kept;
    struct watch *linger;
};

static void net_workers_on_lost(void *context, const struct error *failure)
{
    (void)failure;
    struct net_workers *entry = context;
    worker_stop(&entry->worker);
}

static void net_workers_on_lingered(void *context, int detail)
{
    (void)detail;
    struct net_workers *entry = context;
    entry->linger = NULL;
    worker_stop(&entry->worker);
}

static void net_workers_linger(struct net_workers *entry)
{
    if (!entry->orders && !entry->kept && !entry->linger)
        entry->linger = loop_timer(run_loop(entry->run), LINGER_MS, net_workers_on_lingered, entry);
}

static bool net_workers_serves(const struct net_workers *entry, const struct digest *endpoint)
{
    if (!endpoint)
        return !entry->for_model;
    return entry->for_model && (!entry->endpoint.hex[0] || string_equal(entry->endpoint.hex, endpoint->hex));
}

static struct net_workers *net_workers_find(struct run *run, const struct digest *endpoint)
{
    struct net_workers *entry = run_parts(run)->net;
    while (entry && !net_workers_serves(entry, endpoint))
        entry = entry->next;
    if (!entry) {
        entry = memory_new(1, sizeof *entry);
        *entry = (struct net_workers){.next = run_parts(run)->net, .run = run, .for_model = endpoint != NULL};
        run_parts(run)->net = entry;
    }
    if (endpoint)
        entry->endpoint = *endpoint;
    watch_cancel(&entry->linger);
    if (entry->worker)
        return entry;
    AUTO_STRINGS struct strings arguments = {0};
    AUTO_STRINGS struct strings environment = {0};
    strings_add(&arguments, endpoint ? "model" : "web");
    network_variables_list(&environment);
    entry->worker = worker_start(run_loop(run), &(struct worker_setup){.folder = run_helpers(run),
                                                                       .program = "holdfast-net",
                                                                       .name = "network",
                                                                       .arguments = &arguments,
                                                                       .environment = &environment,
                                                                       .lost = net_workers_on_lost,
                                                                       .context = entry});
    return entry;
}

void net_workers_prepare(struct run *run)
{
    net_workers_find(run, &(struct digest){0})->kept = true;
}

void net_workers_close(struct run *run)
{
    while (run_parts(run)->net) {
        AUTO_FREE struct net_workers *entry = run_parts(run)->net;
        run_parts(run)->net = entry->next;
        watch_cancel(&entry->linger);
        worker_stop(&entry->worker);
    }
}

void net_order_begin(struct net_order *order, struct run *run)
{
    order->entry = net_workers_find(run, order->for_model ? &order->endpoint : NULL);
    order->entry->orders++;
    for (struct net_workers *entry = run_parts(run)->net; entry && order->conversation; entry = entry->next) {
        entry->kept = entry == order->entry;
        net_workers_linger(entry);
    }
}

void net_order_attach(struct net_order *order, int fd)
{
    peer_attach_descriptor(worker_peer(order->entry->worker), fd);
}

static void net_order_note_progress(struct net_order *order, const cJSON *message)
{
    int64_t sent = json_integer(message, "sent", 0);
    int64_t received = json_integer(message, "received", 0);
    if (sent > (int64_t)order->totals.sent)
        order->totals.sent = (uint64_t)sent;
    if (received > (int64_t)order->totals.received)
        order->totals.received = (uint64_t)received;
    if (json_string(message, "via"))
        (void)snprintf(order->via, sizeof order->via, "%s", json_text(message, "via"));
}

static bool net_order_on_report(void *context, struct message *report)
{
    struct net_order *order = context;
    net_order_note_progress(order, report->json);
    return order->handlers->report(order->context, report);
}

static void net_order_end(struct net_order *order)
{
    order->order = NULL;
    order->entry->orders--;
    net_workers_linger(order->entry);
}

static void net_order_on_done(void *context, struct message *reply, const struct error *failure)
{
    struct net_order *order = context;
    struct error loss;
    if (!message_is(reply, "reply") && failure->kind == ERROR_FAILED) {
        error_format(&loss, ERROR_NETWORK, "%s", failure->message);
        failure = &loss;
    }
    net_order_note_progress(order, reply->json);
    net_order_end(order);
    order->handlers->done(order->context, reply, failure);
}

static const struct order_handlers net_order_handlers = {.done = net_order_on_done, .report = net_order_on_report};

void net_order_give(struct net_order *order, const struct permit *permit, cJSON *message, struct view body)
{
    order->order = worker_order(order->entry->worker, permit, message, body, &net_order_handlers, order);
}

void net_order_ask(struct net_order *order, cJSON *message, struct view body)
{
    order->order = worker_query(order->entry->worker, message, body, &net_order_handlers, order);
}

void net_order_abandon(struct net_order *order)
{
    if (!order->order)
        return;
    order_abandon(&order->order);
    net_order_end(order);
}

cJSON *net_order_egress(const struct net_order *order, const struct action *action, const char *boundary,
                        const struct host *host, const struct error *failure)
{
    cJSON *event = action_event(action, EVENT_EGRESS);
    json_set_string(event, "boundary", boundary);
    json_set_string(event, "host", host->name);
    json_set_integer(event, "port", host->port);
    if (order->via[0])
        json_set_view(event, "via", view_of(order->via));
    json_set_string(event, "outcome", failure ? error_kind_name(failure->kind) : "done");
    json_set_integer(event, "bytes_sent", (int64_t)order->totals.sent);
    json_set_integer(event, "bytes_received", (int64_t)order->totals.received);
    return event;
}
