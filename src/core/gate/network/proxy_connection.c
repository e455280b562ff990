#include "core/gate/network/proxy_connection.h"

#include "core/gate/commands/launcher.h"
#include "core/gate/network/route.h"
#include "core/os/file.h"

#include <fcntl.h>
#include <stdlib.h>

/* How long the worker may take to give its last totals. */
enum { PATIENCE_MS = 1000 };

static const struct error interrupted = {ERROR_INTERRUPTED, "the connection was interrupted"};

static void connection_free(struct connection *connection)
{
    net_order_abandon(&connection->order);
    fd_close(&connection->client);
    connection->handlers->gone(connection);
    url_free(&connection->url);
    buf_free(&connection->request);
    free(connection);
}

static void connection_hold(struct connection *connection, const struct host *host)
{
    connection->url = (struct url){.secure = true, .host = *host, .target = string_copy("")};
    connection->stage = CONNECTION_HELD;
    connection->handlers->held(connection);
}

static void connection_note_relayed(struct connection *connection, const cJSON *message)
{
    if (json_integer(message, "relayed", 0) > connection->relayed)
        connection->relayed = json_integer(message, "relayed", 0);
}

static bool connection_on_report(void *context, struct message *report)
{
    struct connection *connection = context;
    connection_note_relayed(connection, report->json);
    if (message_is(report, "joined") && connection->stage == CONNECTION_ALLOWED)
        connection->joined = true;
    else if (message_is(report, "unreadable") && connection->stage == CONNECTION_READING)
        proxy_report_unreadable(connection->report);
    else
        return message_is(report, "progress");
    return true;
}

static void connection_on_done(void *context, struct message *reply, const struct error *failure)
{
    struct connection *connection = context;
    struct host host;
    connection_note_relayed(connection, reply->json);
    if (connection->stage == CONNECTION_ALLOWED) {
        route_finish(&connection->action, reply->json, failure);
    } else if (connection->stage == CONNECTION_READING && reply->body.len &&
               host_parse(&host, view_of(json_text(reply->json, "host")), NULL) && host.port) {
        buf_append(&connection->request, buf_view(&reply->body));
        connection_hold(connection, &host);
    } else {
        connection_free(connection);
    }
}

static const struct order_handlers connection_orders = {.done = connection_on_done, .report = connection_on_report};

/* Begins an order that comes with the client's socket. False if there is no descriptor to spare for that. */
static bool connection_begin_order(struct connection *connection)
{
    int copy = fcntl(connection->client, F_DUPFD_CLOEXEC, 0);
    if (copy < 0)
        return false;
    connection->order = (struct net_order){.handlers = &connection_orders, .context = connection};
    net_order_begin(&connection->order, connection->report->run);
    net_order_attach(&connection->order, copy);
    return true;
}

static void connection_refuse(struct connection *connection, const struct error *why)
{
    connection->stage = CONNECTION_REFUSED;
    if (connection->closing || !connection_begin_order(connection)) {
        connection_free(connection);
        return;
    }
    cJSON *order = message_new("refuse");
    message_set_error(order, why);
    json_set_bool(order, "bare", connection->request.len == 0);
    net_order_ask(&connection->order, order, VIEW(""));
}

/* Has the worker relay to `server`, which it takes; or, if that is -1, to the host that was permitted. */
static void connection_relay(void *context, int server, const struct error *failure)
{
    struct connection *connection = context;
    struct action *action = &connection->action;
    const struct proxy_setup *setup = connection->report->setup;
    connection->dial = NULL;
    if (failure || !connection_begin_order(connection)) {
        fd_close(&server);
        action_finish(action, failure ? failure : &(struct error){ERROR_LIMIT, "too many files are open"});
    } else if (setup->inbound) {
        net_order_attach(&connection->order, server);
        net_order_give(&connection->order, action->permit, message_new("join"), VIEW(""));
    } else {
        cJSON *order = route_new_order("connect", action, permit_effect(action->permit, EFFECT_HTTP),
                                       setup->listed ? setup->program : NULL);
        net_order_give(&connection->order, action->permit, order, buf_view(&connection->request));
    }
}

static void connection_perform(struct action *action)
{
    struct connection *connection = action->owner;
    struct run *run = action->run;
    connection->stage = CONNECTION_ALLOWED;
    connection->handlers->decided(connection, NULL);
    if (!connection->report->setup->inbound) {
        connection_relay(connection, -1, NULL);
        return;
    }
    connection->dial = launcher_dial(run, action->permit, connection_relay, connection);
}

static void connection_on_impatience(void *context, int detail)
{
    (void)detail;
    struct connection *connection = context;
    connection->patience = NULL;
    net_order_abandon(&connection->order);
    action_finish(&connection->action, &interrupted);
}

/* The record waits for the worker's last totals, or a command could send more than it shows by leaving early. */
static void connection_stop(struct action *action)
{
    struct connection *connection = action->owner;
    if (connection->dial) {
        launcher_cancel_dial(connection->dial);
        action_finish(action, &interrupted);
    } else if (!connection->patience) {
        connection->expected_end = connection->closing || connection->report->setup->inbound;
        order_send(connection->order.order, message_new("cancel"), VIEW(""));
        connection->patience = loop_timer(run_loop(action->run), PATIENCE_MS, connection_on_impatience, connection);
    }
}

static void connection_describe(struct action *action, cJSON *request)
{
    const struct connection *connection = action->owner;
    json_set_string(request, "program", connection->report->setup->program);
    json_set_string(request, "once", "connections to this host and port, until this command ends");
    json_set_string(request, "warning", "What it does there cannot be undone.");
}

static void connection_record(struct connection *connection, const struct error *failure)
{
    const struct proxy_setup *setup = connection->report->setup;
    struct http_totals *totals = &connection->order.totals;
    /* As in every `egress`, what is sent is what left the sandbox. */
    if (setup->inbound)
        *totals = (struct http_totals){.sent = totals->received, .received = totals->sent};
    cJSON *event =
        net_order_egress(&connection->order, &connection->action, setup->boundary, &connection->url.host, failure);
    json_set_integer(event, "parent", connection->action.parent);
    if (setup->inbound)
        json_set_bool(event, "inbound", true);
    events_emit(run_events(connection->action.run), event, VIEW(""));
    sent_tally_add(&connection->report->sent, &connection->url.host, (uint64_t)connection->relayed);
}

static void connection_finished(struct action *action, const struct error *failure)
{
    struct connection *connection = action->owner;
    bool inbound = connection->report->setup->inbound;
    watch_cancel(&connection->patience);
    if (failure && failure->kind == ERROR_INTERRUPTED && connection->joined && connection->expected_end)
        failure = NULL;
    connection_record(connection, failure);
    if (connection->joined || !failure || inbound) {
        connection_free(connection);
        return;
    }
    proxy_report_failure(connection->report, &connection->url.host, failure, true);
    if (connection->stage == CONNECTION_DECIDING || failure->kind == ERROR_DENIED)
        connection->handlers->decided(connection, failure);
    connection_refuse(connection, failure);
}

void connection_start(struct connection *connection, const struct host *bare)
{
    if (bare)
        connection_hold(connection, bare);
    else if (connection_begin_order(connection))
        net_order_ask(&connection->order, message_new("read"), VIEW(""));
    else
        connection_free(connection);
}

struct effect connection_effect(const struct connection *connection)
{
    return (struct effect){.kind = connection->report->setup->inbound ? EFFECT_PUBLISH : EFFECT_HTTP,
                           .url = &connection->url};
}

void connection_submit(struct connection *connection, const struct grants *covered)
{
    static const struct action_ops ops = {.perform = connection_perform,
                                          .stop = connection_stop,
                                          .describe = connection_describe,
                                          .finished = connection_finished};
    const struct action *parent = connection->report->setup->parent;
    connection->stage = CONNECTION_DECIDING;
    connection->action = (struct action){
        .ops = &ops, .owner = connection, .parent = parent->number, .opener = parent, .covered = covered};
    action_add(&connection->action, connection_effect(connection));
    action_submit(run_actions(parent->run), &connection->action);
}

void connection_turn_away(struct connection *connection, const struct error *why, const char *rule)
{
    proxy_report_turned_away(connection->report, &connection->url.host, why, rule);
    connection_refuse(connection, why);
}

void connection_close(struct connection *connection)
{
    connection->closing = true;
    connection->action.opener = NULL;
    if (connection->stage == CONNECTION_DECIDING || connection->stage == CONNECTION_ALLOWED)
        action_stop(&connection->action);
    else if (connection->stage == CONNECTION_HELD && !connection->report->setup->inbound)
        connection_turn_away(connection, &interrupted, NULL);
    else
        connection_free(connection);
}
