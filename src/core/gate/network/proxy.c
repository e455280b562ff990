#include "core/gate/network/proxy.h"

#include "core/gate/commands/launcher.h"
#include "core/gate/network/connections.h"
#include "core/gate/refusals.h"
#include "core/os/file.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

/* An honest worker makes fewer notes and records for one program than MAX_REPORTS, and shorter ones. */
enum { MAX_REPORTS = 128, MAX_RULE = 64, MAX_TEXT = 4096, MAX_LOSSES = 8, PATIENCE_MS = 1000 };

struct proxy {
    struct connections all;
    int listener;  /* of a published port, or -1. The worker has a copy, so that the port outlives it */
    size_t losses; /* of the worker */
    size_t reports;
    struct buf note; /* each sentence follows a space */
    size_t note_taken;
    struct buf sent;
    size_t sent_earlier; /* how much of `sent` came from workers that have died */
    struct watch *patience;
    loop_callback *stopped;
    void *context;
};

static bool proxy_is_offered(const struct run *run)
{
    return policy_network(run_policy(run)) == NETWORK_ON && launcher_kind(run)->loopback;
}

const char *proxy_access_name(const struct run *run)
{
    return proxy_is_offered(run) ? "proxy" : "none";
}

/* Records what was turned away without an action of its own. */
static void proxy_record_blocked(const struct proxy_setup *setup, const cJSON *report)
{
    AUTO_FREE char *rule = view_copy(view_slice(view_of(json_text(report, "rule")), 0, MAX_RULE));
    struct egress blocked = {.boundary = setup->boundary, .url.host.port = (uint16_t)json_integer(report, "port", 0)};
    (void)snprintf(blocked.url.host.name, sizeof blocked.url.host.name, "%s", json_text(report, "host"));
    cJSON *event;
    if (blocked.url.host.name[0]) {
        event =
            egress_event(&blocked, setup->parent, &(struct error){.kind = error_kind_named(json_text(report, "kind"))});
        json_set_integer(event, "parent", setup->parent->number);
        if (*rule)
            json_set_view(event, "rule", view_of(rule));
    } else {
        event = refusals_event(setup->parent, "http", "built-in", rule);
    }
    if (json_true(report, "direct"))
        json_set_bool(event, "direct", true);
    if (json_integer(report, "count", 0) > 0)
        json_set_integer(event, "count", json_integer(report, "count", 0));
    events_emit(run_events(setup->parent->run), event, VIEW(""));
}

static bool proxy_on_report(void *context, struct message *report)
{
    struct proxy *proxy = context;
    struct view text = view_slice(buf_view(&report->body), 0, MAX_TEXT);
    struct host host;
    /* The action that published a port need not wait for its proxy to stop, and may be gone. */
    if (proxy->all.setup.published && proxy->all.stopping)
        return true;
    if (message_is(report, "offer") && host_parse(&host, text, NULL) && host.port) {
        connections_consider(&proxy->all, json_integer(report->json, "connection", 0), &host);
    } else if (message_is(report, "tally")) {
        buf_truncate(&proxy->sent, proxy->sent_earlier);
        buf_format(&proxy->sent, "%s%.*s", proxy->sent.len ? ", " : "", VIEW_ARGS(text));
    } else if (++proxy->reports > MAX_REPORTS) {
        return false;
    } else if (message_is(report, "blocked")) {
        proxy_record_blocked(&proxy->all.setup, report->json);
    } else if (message_is(report, "note")) {
        buf_format(&proxy->note, " %.*s", VIEW_ARGS(text));
    } else {
        events_notice(run_events(proxy->all.run), "warning", "%.*s", VIEW_ARGS(text));
        return message_is(report, "warning");
    }
    return true;
}

static void proxy_lend_listener(struct proxy *proxy)
{
    AUTO_JSON cJSON *message = message_new("listening");
    int copy = fcntl(proxy->listener, F_DUPFD_CLOEXEC, 0);
    json_set_string(message, "host", proxy->all.setup.published->host.name);
    json_set_integer(message, "port", proxy->all.setup.published->host.port);
    if (copy >= 0)
        proxy_pass_on(proxy, message, copy);
}

static void proxy_on_session_ended(void *context, struct message *reply, const struct error *failure)
{
    (void)reply;
    struct proxy *proxy = context;
    proxy->all.session = NULL;
    watch_cancel(&proxy->patience);
    connections_end(&proxy->all, failure ? failure : &(struct error){ERROR_INTERRUPTED, "the program ended"});
    if (failure && ++proxy->losses <= MAX_LOSSES)
        buf_format(&proxy->note, " Its connections were cut: %s.", failure->message);
    proxy->reports = 0;
    proxy->sent_earlier = proxy->sent.len;
    if (proxy->stopped)
        proxy->stopped(proxy->context, 0);
    else if (proxy->listener >= 0 && proxy->losses < MAX_LOSSES)
        proxy_lend_listener(proxy);
    else
        fd_close(&proxy->listener);
}

/* The order has the facts that the worker words its notes from. */
static void proxy_begin_session(struct proxy *proxy)
{
    static const struct order_handlers handlers = {.done = proxy_on_session_ended, .report = proxy_on_report};
    struct run *run = proxy->all.run;
    cJSON *order = message_new("proxy");
    json_set_bool(order, "inbound", proxy->all.setup.published != NULL);
    json_set_bool(order, "attended", !run_is_headless(run) || run_options(run)->wait_for_approver);
    json_set_string(order, "program", proxy->all.setup.listed ? proxy->all.setup.program : NULL);
    struct ruling why;
    if (!policy_permits_network(run_policy(run), NETWORK_ON, &why)) {
        json_set_string(order, "layer", why.layer);
        json_set_string(order, "rule", why.rule);
    }
    proxy->all.session = worker_query(net_workers_get(run, ""), order, VIEW(""), &handlers, proxy);
}

void proxy_pass_on(struct proxy *proxy, const cJSON *report, int fd)
{
    if (!proxy->all.session)
        proxy_begin_session(proxy);
    if (fd >= 0)
        peer_attach_descriptor(worker_peer(net_workers_get(proxy->all.run, "")), fd);
    order_send(proxy->all.session, json_copy(report), VIEW(""));
}

struct proxy *proxy_open(const struct proxy_setup *setup, int listener)
{
    struct proxy *proxy = memory_new(1, sizeof *proxy);
    *proxy = (struct proxy){.all = {.setup = *setup, .run = setup->parent->run}, .listener = listener};
    if (setup->published) {
        grants_add_for(&proxy->all.allowed, &(struct effect){.kind = EFFECT_PUBLISH, .url = setup->published});
        proxy_lend_listener(proxy);
    }
    return proxy;
}

void proxy_describe_listeners(const struct proxy *proxy, cJSON *launch)
{
    json_set_bool(launch, "proxy", proxy_is_offered(proxy->all.run));
    egress_add_hosts(launch, proxy->all.setup.listed ? proxy->all.setup.listed : run_grants(proxy->all.run));
}

void proxy_take_note(struct proxy *proxy, struct buf *note)
{
    struct view fresh = view_from(buf_view(&proxy->note), proxy->note_taken);
    buf_append(note, note->len ? fresh : view_trim(fresh));
    proxy->note_taken = proxy->note.len;
}

static void proxy_on_impatience(void *context, int detail)
{
    (void)detail;
    struct proxy *proxy = context;
    proxy->patience = NULL;
    order_abandon(&proxy->all.session);
    proxy_on_session_ended(proxy, NULL, &(struct error){ERROR_INTERRUPTED, "the network process did not answer"});
}

/* The records wait for the worker's last totals, or a command could send more than they show by leaving early. */
void proxy_stop(struct proxy *proxy, loop_callback *stopped, void *context)
{
    /* Closing alone would leave a published port open until the worker had closed its copy. */
    if (proxy->listener >= 0)
        shutdown(proxy->listener, SHUT_RDWR);
    proxy->all.stopping = true;
    connections_end(&proxy->all, NULL);
    if (proxy->all.setup.published && proxy->all.count == 0)
        order_abandon(&proxy->all.session);
    if (!proxy->all.session) {
        stopped(context, 0);
        return;
    }
    proxy->stopped = stopped;
    proxy->context = context;
    order_send(proxy->all.session, message_new("cancel"), VIEW(""));
    proxy->patience = loop_timer(run_loop(proxy->all.run), PATIENCE_MS, proxy_on_impatience, proxy);
}

void proxy_describe(const struct proxy *proxy, struct buf *note, struct buf *sent)
{
    buf_append(note, view_trim(buf_view(&proxy->note)));
    buf_append(sent, buf_view(&proxy->sent));
}

static void proxy_free(void *context, int detail)
{
    (void)detail;
    AUTO_FREE struct proxy *proxy = context;
    fd_close(&proxy->listener);
    grants_free(&proxy->all.allowed);
    buf_free(&proxy->note);
    buf_free(&proxy->sent);
}

void proxy_close(struct proxy *proxy)
{
    if (proxy)
        proxy_stop(proxy, proxy_free, proxy);
}
