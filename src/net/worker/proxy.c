#include "net/worker/proxy.h"

#include "core/os/file.h"
#include "net/worker/relay.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

/* Further clients wait in the listener's backlog. */
enum { MAX_CONNECTIONS = 128, MAX_INBOUND = 64, MAX_REFUSALS = 64, ACCEPT_AGAIN_MS = 20 };
/* A program may connect, send and exit at once. What it sent has this long to be judged and passed on. */
enum { GRACE_MS = 100 };

struct listener {
    struct proxy *proxy;
    struct listener *next;
    struct host host; /* what it stands for; its port is 0 if clients name their hosts */
    int fd;
    struct watch *watch;
};

struct refusal {
    struct host host;
    struct error why;
};

struct proxy {
    struct net *net;
    struct proxy *next;
    struct proxy_report report;
    bool inbound;
    struct listener *listeners;
    struct relay *relays; /* oldest first */
    size_t relay_count;
    struct refusal *refusals;
    size_t refusal_count;
    struct watch *review;
    struct watch *grace; /* set once the gate has cancelled the order */
};

static const struct error *proxy_earlier_refusal(const struct proxy *proxy, const struct host *host)
{
    for (size_t i = 0; i < proxy->refusal_count; i++)
        if (host_equal(&proxy->refusals[i].host, host))
            return &proxy->refusals[i].why;
    return NULL;
}

static bool proxy_is_deciding(const struct proxy *proxy, const struct host *host)
{
    for (const struct relay *relay = proxy->relays; relay; relay = relay->next)
        if ((relay->stage == RELAY_OFFERED || relay->stage == RELAY_HELD) && host_equal(&relay->host, host))
            return true;
    return false;
}

/* Offers a waiting client, turns it away, or leaves it waiting. */
static void proxy_consider(struct proxy *proxy, struct relay *relay)
{
    const struct error *refusal = proxy_earlier_refusal(proxy, &relay->host);
    if (refusal) {
        proxy_report_turned_away(&proxy->report, &relay->host, refusal, NULL);
        relay_refuse(relay, refusal);
    } else if (proxy->inbound || !proxy_is_deciding(proxy, &relay->host)) {
        AUTO_BUF struct buf name = {0};
        host_write(&name, &relay->host);
        cJSON *offer = message_new("offer");
        json_set_integer(offer, "connection", relay->number);
        task_report(proxy->report.task, offer, buf_view(&name));
        relay->stage = RELAY_OFFERED;
    }
}

static bool proxy_has_room(const struct proxy *proxy)
{
    return proxy->relay_count < (proxy->inbound ? MAX_INBOUND : MAX_CONNECTIONS);
}

static void proxy_set_accepting(struct proxy *proxy, bool accepting)
{
    for (struct listener *listener = proxy->listeners; listener; listener = listener->next)
        watch_set_events(listener->watch, accepting && proxy_has_room(proxy) ? POLLIN : 0);
}

static void proxy_drop_listener(struct listener **link)
{
    AUTO_FREE struct listener *listener = *link;
    *link = listener->next;
    watch_cancel(&listener->watch);
    fd_close(&listener->fd);
}

static void proxy_drop_relay(struct proxy *proxy, struct relay **link)
{
    struct relay *relay = *link;
    *link = relay->next;
    proxy->relay_count--;
    relay_free(relay);
}

static void proxy_end(struct proxy *proxy)
{
    watch_cancel(&proxy->review);
    watch_cancel(&proxy->grace);
    while (proxy->listeners)
        proxy_drop_listener(&proxy->listeners);
    while (proxy->relays)
        proxy_drop_relay(proxy, &proxy->relays);
    proxy_report_close(&proxy->report);
    task_reply(proxy->report.task, NULL, NULL, VIEW(""));
    struct proxy **link = &proxy->net->proxies;
    while (*link != proxy)
        link = &(*link)->next;
    *link = proxy->next;
    net_note_orders(proxy->net);
    free(proxy->refusals);
    free(proxy);
}

/* Whether a client is on its way to being connected or refused, and needs no answer of the person's for that. */
static bool proxy_is_settling(const struct proxy *proxy)
{
    for (const struct relay *relay = proxy->relays; relay; relay = relay->next)
        if (relay->stage != RELAY_WAITING && relay->stage != RELAY_HELD && relay->stage != RELAY_FLOWING &&
            relay->stage != RELAY_REFUSED)
            return true;
    return false;
}

/* Runs from the loop, where no relay is in the middle of anything. */
static void proxy_on_review(void *context, int detail)
{
    (void)detail;
    struct proxy *proxy = context;
    proxy->review = NULL;
    for (struct relay **link = &proxy->relays; *link;) {
        if ((*link)->stage == RELAY_WAITING)
            proxy_consider(proxy, *link);
        if ((*link)->stage == RELAY_ENDED)
            proxy_drop_relay(proxy, link);
        else
            link = &(*link)->next;
    }
    proxy_set_accepting(proxy, true);
    if (proxy->grace && !proxy_is_settling(proxy))
        proxy_end(proxy);
}

static void proxy_review_after(void *context, int delay_ms)
{
    struct proxy *proxy = context;
    if (!proxy->review)
        proxy->review = loop_timer(proxy->net->loop, delay_ms, proxy_on_review, proxy);
}

static bool proxy_accept(const struct listener *listener)
{
    struct proxy *proxy = listener->proxy;
    int client = accept(listener->fd, NULL, NULL);
    if (client < 0)
        return false;
    struct relay **link = &proxy->relays;
    while (*link)
        link = &(*link)->next;
    struct relay *relay = *link = memory_new(1, sizeof *relay);
    *relay = (struct relay){.net = proxy->net,
                            .number = ++proxy->net->connection_count,
                            .report = &proxy->report,
                            .inbound = proxy->inbound,
                            .changed = proxy_review_after,
                            .context = proxy};
    proxy->relay_count++;
    relay_start(relay, client, listener->host.port ? &listener->host : NULL);
    return true;
}

/* With no descriptor to spare the listener stays ready, and would keep the loop spinning. */
static void proxy_on_client(void *context, int detail)
{
    (void)detail;
    const struct listener *listener = context;
    bool accepting = proxy_accept(listener) || errno == EAGAIN;
    proxy_set_accepting(listener->proxy, accepting);
    if (!accepting)
        proxy_review_after(listener->proxy, ACCEPT_AGAIN_MS);
}

static struct host proxy_read_host(const cJSON *message)
{
    struct host host = {.port = (uint16_t)json_integer(message, "port", 0)};
    (void)snprintf(host.name, sizeof host.name, "%s", json_text(message, "host"));
    return host;
}

/* The launcher sends a listener again whenever it sees a client wait there, in case this process is new. */
static void proxy_listen(struct proxy *proxy, const cJSON *message)
{
    AUTO_FD int fd = peer_take_descriptor(service_peer(proxy->net->service));
    const struct host host = proxy_read_host(message);
    struct listener **link = &proxy->listeners;
    while (*link && (*link)->host.port != host.port)
        link = &(*link)->next;
    if (fd < 0 || *link)
        return;
    struct listener *listener = *link = memory_new(1, sizeof *listener);
    *listener = (struct listener){.proxy = proxy, .host = host, .fd = fd_take(&fd)};
    fd_set_nonblocking(listener->fd);
    listener->watch = loop_descriptor(proxy->net->loop, listener->fd, 0, proxy_on_client, listener);
    proxy_set_accepting(proxy, true);
}

/* NULL unless that client waits for the gate's word. */
static struct relay *proxy_find_offered(const struct proxy *proxy, const cJSON *message)
{
    struct relay *relay = proxy->relays;
    while (relay && relay->number != json_integer(message, "connection", 0))
        relay = relay->next;
    return relay && (relay->stage == RELAY_OFFERED || relay->stage == RELAY_FAILED) ? relay : NULL;
}

/* A question may have been answered, which leaves room for another. */
static void proxy_note_decision(struct proxy *proxy)
{
    for (struct relay *relay = proxy->relays; relay; relay = relay->next)
        if (relay->stage == RELAY_HELD)
            relay->stage = RELAY_WAITING;
    proxy_review_after(proxy, 0);
}

/* The client's action has failed. */
static void proxy_refuse(struct proxy *proxy, struct relay *relay, const cJSON *message)
{
    struct error why;
    message_get_error(message, &why);
    bool lasts = why.kind == ERROR_DENIED || (relay->stage == RELAY_OFFERED && why.kind != ERROR_INTERRUPTED);
    if (!proxy->inbound) {
        proxy_report_failure(&proxy->report, &relay->host, &why, true);
        if (lasts && proxy->refusal_count < MAX_REFUSALS && !proxy_earlier_refusal(proxy, &relay->host))
            *ARRAY_PUSH(proxy->refusals, proxy->refusal_count) = (struct refusal){relay->host, why};
    }
    relay_refuse(relay, &why);
    proxy_note_decision(proxy);
}

/* The gate has made no action of the offer, and the type of its answer says why. */
static void proxy_turn_away(struct proxy *proxy, struct relay *relay, const struct message *answer)
{
    struct error why;
    const char *rule;
    if (message_is(answer, "unlisted")) {
        rule = "not among the server's hosts";
        error_format(&why, ERROR_REJECTED, "that host and port are not among the hosts listed for %s",
                     json_text(proxy->report.facts, "program"));
    } else if (message_is(answer, "too_many")) {
        rule = "too many hosts were refused";
        error_format(&why, ERROR_REJECTED, "%d hosts have been refused, so no more are asked about", MAX_REFUSALS);
    } else {
        AUTO_BUF struct buf name = {0};
        host_write(&name, &relay->host);
        rule = "a port of this machine that was not named";
        error_format(&why, ERROR_REJECTED, "a port of this machine must be named in advance, with --allow-host %s",
                     buf_string(&name));
    }
    proxy_report_turned_away(&proxy->report, &relay->host, &why, rule);
    relay_refuse(relay, &why);
}

static void proxy_on_grace_over(void *context, int detail)
{
    (void)detail;
    struct proxy *proxy = context;
    proxy->grace = NULL;
    proxy_end(proxy);
}

static void proxy_stop(struct proxy *proxy)
{
    if (proxy->inbound || proxy->grace) {
        proxy_end(proxy);
        return;
    }
    while (proxy->listeners)
        if (!proxy_has_room(proxy) || !proxy_accept(proxy->listeners))
            proxy_drop_listener(&proxy->listeners);
    proxy->grace = loop_timer(proxy->net->loop, GRACE_MS, proxy_on_grace_over, proxy);
    proxy_review_after(proxy, 0);
}

static void proxy_on_message(void *context, struct message *message)
{
    struct proxy *proxy = context;
    struct relay *relay = proxy_find_offered(proxy, message->json);
    if (message_is(message, "cancel")) {
        proxy_stop(proxy);
        return;
    }
    if (message_is(message, "listening")) {
        proxy_listen(proxy, message->json);
    } else if (message_is(message, "attempted")) {
        const struct host host = proxy_read_host(message->json);
        proxy_report_attempt(&proxy->report, &host);
    } else if (relay && message_is(message, "hold")) {
        relay->stage = RELAY_HELD;
    } else if (relay && message_is(message, "refuse")) {
        proxy_refuse(proxy, relay, message->json);
    } else if (relay) {
        proxy_turn_away(proxy, relay, message);
    }
    proxy_review_after(proxy, 0);
}

void proxy_serve(void *context, struct task *task, struct message *order)
{
    struct net *net = context;
    struct proxy *proxy = memory_new(1, sizeof *proxy);
    *proxy = (struct proxy){.net = net,
                            .next = net->proxies,
                            .report = {.task = task, .facts = order->json},
                            .inbound = json_true(order->json, "inbound")};
    order->json = NULL;
    net->proxies = proxy;
    net_note_orders(net);
    task_listen(task, proxy_on_message, proxy);
}

/* NULL if the client's proxy has ended meanwhile; the order has then had its reply. */
static struct relay *proxy_find_allowed(const struct net *net, struct task *task, const struct message *order)
{
    for (struct proxy *proxy = net->proxies; proxy; proxy = proxy->next) {
        struct relay *relay = proxy_find_offered(proxy, order->json);
        if (relay && relay->stage == RELAY_OFFERED) {
            proxy_note_decision(proxy);
            return relay;
        }
    }
    task_reply(task, &(struct error){ERROR_INTERRUPTED, "the connection was interrupted"}, NULL, VIEW(""));
    return NULL;
}

void proxy_serve_connect(void *net, struct task *task, struct message *order)
{
    struct relay *relay = proxy_find_allowed(net, task, order);
    if (relay)
        relay_connect(relay, task, order);
}

void proxy_serve_join(void *context, struct task *task, struct message *order)
{
    const struct net *net = context;
    AUTO_FD int server = peer_take_descriptor(service_peer(net->service));
    struct relay *relay = proxy_find_allowed(net, task, order);
    if (relay)
        relay_join(relay, task, fd_take(&server));
}
