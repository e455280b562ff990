#include "net/worker/relay.h"

#include "net/http/client.h"
#include "net/http/tunnel.h"
#include "net/worker/admission.h"

#include <stdlib.h>

/* While bytes pass, the gate hears the totals this often, so that it has most of them if this process dies. */
enum { PROGRESS_MS = 250 };

struct relay {
    struct net *net;
    struct task *task;
    struct tunnel *tunnel;
    struct admission admission;
    struct transfer *dial;
    struct http_totals dialling; /* what passed to and from a company proxy before the tunnel was open */
    struct watch *progress;
};

static cJSON *relay_describe(cJSON *message, struct relay *relay)
{
    if (relay->dial)
        relay->dialling = http_totals(relay->dial);
    struct http_totals totals = tunnel_totals(relay->tunnel);
    json_set_integer(message, "relayed", (int64_t)totals.sent);
    totals.sent += relay->dialling.sent;
    totals.received += relay->dialling.received;
    admission_describe(message, &relay->admission, totals);
    return message;
}

static void relay_end(struct relay *relay, const struct error *failure, cJSON *fields, struct view body)
{
    task_reply(relay->task, failure, relay_describe(fields, relay), body);
    http_cancel(relay->dial);
    watch_cancel(&relay->progress);
    tunnel_close(relay->tunnel);
    admission_free(&relay->admission);
    free(relay);
}

static void relay_on_ended(void *context, const struct error *failure)
{
    relay_end(context, failure, json_new_object(), VIEW(""));
}

static void relay_on_request(void *context, const struct host *host, struct view bytes)
{
    AUTO_BUF struct buf name = {0};
    host_write(&name, host);
    cJSON *fields = json_new_object();
    json_set_view(fields, "host", buf_view(&name));
    relay_end(context, NULL, fields, bytes);
}

static void relay_on_unreadable(void *context)
{
    const struct relay *relay = context;
    task_report(relay->task, message_new("unreadable"), VIEW(""));
}

static void relay_report_progress(void *context, int detail)
{
    (void)detail;
    struct relay *relay = context;
    relay->progress = NULL;
    task_report(relay->task, relay_describe(message_new("progress"), relay), VIEW(""));
}

static void relay_on_progress(void *context)
{
    struct relay *relay = context;
    if (!relay->progress)
        relay->progress = loop_timer(relay->net->loop, PROGRESS_MS, relay_report_progress, relay);
}

static void relay_on_cancel(void *context, struct message *message)
{
    (void)message;
    relay_on_ended(context, &(struct error){ERROR_INTERRUPTED, "the connection was interrupted"});
}

static const struct error relay_no_socket = {ERROR_FAILED, "the network process has too many open connections"};

/* NULL if the client's socket did not arrive; the order has then had its reply. */
static struct relay *relay_open(struct net *net, struct task *task)
{
    static const struct tunnel_handlers handlers = {.request = relay_on_request,
                                                    .unreadable = relay_on_unreadable,
                                                    .progress = relay_on_progress,
                                                    .ended = relay_on_ended};
    int client = peer_take_descriptor(service_peer(net->service));
    if (client < 0) {
        task_reply(task, &relay_no_socket, NULL, VIEW(""));
        return NULL;
    }
    struct relay *relay = memory_new(1, sizeof *relay);
    *relay = (struct relay){.net = net, .task = task, .tunnel = tunnel_open(net->loop, client, &handlers, relay)};
    task_listen(task, relay_on_cancel, relay);
    return relay;
}

void relay_serve_read(void *net, struct task *task, struct message *order)
{
    (void)order;
    struct relay *relay = relay_open(net, task);
    if (relay)
        tunnel_read_request(relay->tunnel);
}

void relay_serve_refuse(void *net, struct task *task, struct message *order)
{
    struct relay *relay = relay_open(net, task);
    struct error why;
    message_get_error(order->json, &why);
    if (relay)
        tunnel_refuse(relay->tunnel, json_true(order->json, "bare") ? NULL : &why);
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
    task_report(relay->task, relay_describe(message_new("joined"), relay), VIEW(""));
    tunnel_join(relay->tunnel, server);
}

static bool relay_dial(struct relay *relay, struct message *order, struct error *err)
{
    const struct host *host = &relay->admission.url.host;
    if (!admission_read(&relay->admission, order, err) ||
        (order->body.len && !tunnel_restore_request(relay->tunnel, buf_view(&order->body), host, err)))
        return false;
    const struct http_route route = admission_route(&relay->admission);
    relay->dial = http_dial(relay->net->http, host, &route, relay_on_dialled, relay, err);
    return relay->dial != NULL;
}

void relay_serve_connect(void *net, struct task *task, struct message *order)
{
    struct relay *relay = relay_open(net, task);
    struct error err;
    if (relay && !relay_dial(relay, order, &err))
        relay_on_ended(relay, &err);
}

void relay_serve_join(void *net, struct task *task, struct message *order)
{
    (void)order;
    struct relay *relay = relay_open(net, task);
    if (!relay)
        return;
    int server = peer_take_descriptor(service_peer(relay->net->service));
    relay_on_dialled(relay, server, server < 0 ? &relay_no_socket : NULL);
}
