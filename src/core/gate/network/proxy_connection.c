#include "core/gate/network/proxy_connection.h"

#include "core/gate/state.h"

#include <stdlib.h>

static struct run *gate_of(const struct connection *connection)
{
    return connection->report->setup->parent->run;
}

static const struct tunnel_ops *tunnels(const struct connection *connection)
{
    return gate_of(connection)->parts->tunnels;
}

static void destroy(struct connection *connection)
{
    tunnels(connection)->close(connection->tunnel);
    connection->handlers->gone(connection);
    url_free(&connection->url);
    free(connection);
}

static void refuse(struct connection *connection, const struct error *why)
{
    connection->stage = CONNECTION_REFUSED;
    tunnels(connection)->refuse(connection->tunnel, why);
}

static void count_dialling(struct connection *connection)
{
    if (connection->dial)
        connection->dialling = gate_of(connection)->parts->http->totals(connection->dial);
}

static void on_dialled(void *context, int fd, const struct error *failure)
{
    struct connection *connection = context;
    count_dialling(connection);
    connection->dial = NULL;
    connection->joined = !failure;
    if (failure)
        hosts_finish(&connection->check, failure);
    else
        tunnels(connection)->join(connection->tunnel, fd);
}

static void perform(struct action *action)
{
    struct connection *connection = action->owner;
    struct run *run = action->run;
    connection->stage = CONNECTION_ALLOWED;
    connection->handlers->decided(connection, NULL);
    struct http_route route = hosts_route(&connection->check, action);
    const struct proxy_setup *setup = connection->report->setup;
    connection->check.confined = setup->listed ? setup->program : NULL;
    struct error err;
    connection->dial = run->parts->http->dial(run->http, &connection->url.host, &route, on_dialled, connection, &err);
    if (!connection->dial)
        on_dialled(connection, -1, &err);
}

static void stop(struct action *action)
{
    struct connection *connection = action->owner;
    count_dialling(connection);
    if (connection->dial)
        action->run->parts->http->cancel(connection->dial);
    connection->dial = NULL;
    struct error err;
    error_format(&err, ERROR_INTERRUPTED, "the connection was interrupted");
    /* To end with its program is a connection's ordinary end. */
    action_finish(action, connection->joined && connection->closing ? NULL : &err);
}

static void describe(struct action *action, cJSON *request)
{
    const struct connection *connection = action->owner;
    json_set_string(request, "program", connection->report->setup->program);
    json_set_string(request, "once", "connections to this host and port, until this command ends");
    json_set_string(request, "warning", "What it does there cannot be undone.");
}

static void finished(struct action *action, const struct error *failure)
{
    struct connection *connection = action->owner;
    const struct host *host = &connection->url.host;
    struct http_totals totals = connection_totals(connection);
    sent_tally_add(&connection->report->sent, host, totals.sent);
    totals.sent += connection->dialling.sent;
    totals.received += connection->dialling.received;
    cJSON *event =
        proxy_report_event(connection->report, action, host, failure ? error_kind_name(failure->kind) : "done", totals);
    hosts_describe_route(event, &connection->check);
    events_emit(run_events(action->run), event, VIEW(""));
    if (connection->joined || !failure) {
        destroy(connection);
        return;
    }
    bool refused = connection->stage == CONNECTION_DECIDING || failure->kind == ERROR_DENIED;
    proxy_report_failure(connection->report, host, failure, true);
    refuse(connection, failure);
    if (refused)
        connection->handlers->decided(connection, failure);
    if (connection->closing)
        destroy(connection);
}

static void hold(struct connection *connection, const struct host *host)
{
    connection->url = (struct url){.secure = true, .host = *host, .target = string_copy("")};
    connection->stage = CONNECTION_HELD;
}

static void on_request(void *context, const struct host *host)
{
    struct connection *connection = context;
    hold(connection, host);
    connection->handlers->held(connection);
}

static void on_ended(void *context, const struct error *failure)
{
    struct connection *connection = context;
    if (connection->stage == CONNECTION_ALLOWED)
        action_finish(&connection->action, failure);
    else
        destroy(connection);
}

static void on_unreadable(void *context)
{
    const struct connection *connection = context;
    proxy_report_unreadable(connection->report);
}

struct connection *connection_accept(struct proxy_report *report, int listener, const struct host *bare,
                                     const struct connection_handlers *handlers)
{
    static const struct tunnel_handlers tunnel_handlers = {on_request, on_ended, on_unreadable};
    struct connection *connection = memory_new(1, sizeof *connection);
    *connection = (struct connection){.handlers = handlers, .report = report};
    connection->tunnel =
        tunnels(connection)->accept(gate_of(connection)->loop, listener, bare != NULL, &tunnel_handlers, connection);
    if (!connection->tunnel) {
        free(connection);
        return NULL;
    }
    if (bare)
        hold(connection, bare);
    return connection;
}

struct effect connection_effect(const struct connection *connection)
{
    return (struct effect){.kind = EFFECT_HTTP, .url = &connection->url};
}

struct http_totals connection_totals(const struct connection *connection)
{
    return tunnels(connection)->totals(connection->tunnel);
}

void connection_submit(struct connection *connection, const struct grants *covered)
{
    static const struct action_ops ops = {.perform = perform, .stop = stop, .describe = describe, .finished = finished};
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
    refuse(connection, why);
}

void connection_close(struct connection *connection)
{
    connection->closing = true;
    if (connection->stage == CONNECTION_DECIDING) {
        action_stop(&connection->action);
    } else if (connection->stage == CONNECTION_ALLOWED) {
        stop(&connection->action);
    } else {
        if (connection->stage == CONNECTION_HELD)
            proxy_report_turned_away(connection->report, &connection->url.host,
                                     &(struct error){.kind = ERROR_INTERRUPTED}, NULL);
        destroy(connection);
    }
}
