#include "net/worker/relay.h"

#include "net/http/tunnel.h"

#include <stdlib.h>

/* The gate hears of the first bytes at once and then this often, so that it has most of them if this process dies. */
enum { PROGRESS_MS = 250 };

static const struct error relay_interrupted = {ERROR_INTERRUPTED, "the connection was interrupted"};

static void relay_enter(struct relay *relay, enum relay_stage stage)
{
    relay->stage = stage;
    relay->changed(relay->context, 0);
}

/* As in every `egress`, what is sent is what left the sandbox. */
static cJSON *relay_describe(cJSON *message, struct relay *relay)
{
    if (relay->dial)
        relay->dialling = http_totals(relay->dial);
    struct http_totals totals = tunnel_totals(relay->tunnel);
    if (!relay->inbound && totals.sent > relay->tallied)
        proxy_report_sent(relay->report, &relay->host, totals.sent - relay->tallied);
    relay->tallied = totals.sent;
    totals.sent += relay->dialling.sent;
    totals.received += relay->dialling.received;
    if (relay->inbound)
        totals = (struct http_totals){.sent = totals.received, .received = totals.sent};
    admission_describe(message, &relay->admission, totals);
    return message;
}

static void relay_end_order(struct relay *relay, const struct error *failure)
{
    task_reply(relay->task, failure, relay_describe(json_new_object(), relay), VIEW(""));
    relay->task = NULL;
    http_cancel(relay->dial);
    relay->dial = NULL;
    watch_cancel(&relay->progress);
}

static void relay_on_ended(void *context, const struct error *failure)
{
    struct relay *relay = context;
    if (relay->task)
        relay_end_order(relay, failure);
    if (relay->stage == RELAY_DIALLING) {
        relay_enter(relay, RELAY_FAILED);
        return;
    }
    tunnel_close(relay->tunnel);
    relay->tunnel = NULL;
    relay_enter(relay, RELAY_ENDED);
}

static void relay_on_request(void *context, const struct host *host)
{
    struct relay *relay = context;
    relay->host = *host;
    relay_enter(relay, RELAY_WAITING);
}

static void relay_on_unreadable(void *context)
{
    struct relay *relay = context;
    proxy_report_unreadable(relay->report);
    relay_enter(relay, RELAY_REFUSED);
}

static void relay_report_progress(struct relay *relay)
{
    task_report(relay->task, relay_describe(message_new("progress"), relay), VIEW(""));
}

static void relay_on_progress_due(void *context, int detail)
{
    (void)detail;
    struct relay *relay = context;
    relay->progress = NULL;
    relay_report_progress(relay);
}

static void relay_on_progress(void *context)
{
    struct relay *relay = context;
    if (!relay->task)
        return;
    if (relay->stage == RELAY_JOINED)
        relay_enter(relay, RELAY_FLOWING);
    if (!relay->tallied && tunnel_totals(relay->tunnel).sent)
        relay_report_progress(relay);
    else if (!relay->progress)
        relay->progress = loop_timer(relay->net->loop, PROGRESS_MS, relay_on_progress_due, relay);
}

void relay_start(struct relay *relay, int client, const struct host *bare)
{
    static const struct tunnel_handlers handlers = {.request = relay_on_request,
                                                    .unreadable = relay_on_unreadable,
                                                    .progress = relay_on_progress,
                                                    .ended = relay_on_ended};
    relay->tunnel = tunnel_open(relay->net->loop, client, &handlers, relay);
    relay->bare = bare != NULL;
    if (bare)
        relay_on_request(relay, bare);
    else
        tunnel_read_request(relay->tunnel);
}

/* Closing a published port is the ordinary end of a visit. */
static void relay_on_cancel(void *context, struct message *message)
{
    (void)message;
    const struct relay *relay = context;
    relay_on_ended(context, relay->inbound ? NULL : &relay_interrupted);
}

static void relay_take_order(struct relay *relay, struct task *task)
{
    relay->task = task;
    relay->stage = RELAY_DIALLING;
    task_listen(task, relay_on_cancel, relay);
}

static void relay_on_dialled(void *context, int server, const struct error *failure)
{
    struct relay *relay = context;
    if (relay->dial)
        relay->dialling = http_totals(relay->dial);
    relay->dial = NULL;
    if (failure) {
        relay_on_ended(relay, failure);
        return;
    }
    relay->stage = RELAY_JOINED;
    if (relay->admission.proxy)
        relay_report_progress(relay);
    tunnel_join(relay->tunnel, server);
}

static bool relay_dial(struct relay *relay, struct message *order, struct error *err)
{
    if (!admission_read(&relay->admission, order, err))
        return false;
    if (!host_equal(&relay->admission.url.host, &relay->host))
        return error_set(err, ERROR_FAILED, "the client's request is not for the host that was allowed");
    const struct http_route route = admission_route(&relay->admission);
    relay->dial = http_dial(relay->net->http, &relay->host, &route, relay_on_dialled, relay, err);
    return relay->dial != NULL;
}

void relay_connect(struct relay *relay, struct task *task, struct message *order)
{
    struct error err;
    relay_take_order(relay, task);
    if (!relay_dial(relay, order, &err))
        relay_on_ended(relay, &err);
}

void relay_join(struct relay *relay, struct task *task, int server)
{
    static const struct error no_socket = {ERROR_FAILED, "the network process has too many open connections"};
    relay_take_order(relay, task);
    relay_on_dialled(relay, server, server < 0 ? &no_socket : NULL);
}

void relay_refuse(struct relay *relay, const struct error *why)
{
    relay->stage = RELAY_REFUSED;
    tunnel_refuse(relay->tunnel, relay->bare ? NULL : why);
}

void relay_free(struct relay *relay)
{
    bool undecided = relay->stage == RELAY_WAITING || relay->stage == RELAY_OFFERED || relay->stage == RELAY_HELD;
    if (undecided && !relay->inbound)
        proxy_report_turned_away(relay->report, &relay->host, &relay_interrupted, NULL);
    if (relay->stage == RELAY_DIALLING)
        proxy_report_failure(relay->report, &relay->host, &relay_interrupted, true);
    if (relay->task)
        relay_end_order(relay, relay->stage == RELAY_DIALLING ? &relay_interrupted : NULL);
    if (relay->tunnel)
        tunnel_close(relay->tunnel);
    admission_free(&relay->admission);
    free(relay);
}
