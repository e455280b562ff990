#include "core/gate/network/proxy.h"

#include "core/decide/reach.h"
#include "core/gate/commands/launcher.h"
#include "core/gate/network/proxy_connection.h"
#include "core/os/file.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

/* Clients beyond MAX_CONNECTIONS wait in the listener's backlog, and hosts beyond MAX_QUESTIONS wait their turn. */
enum { MAX_CONNECTIONS = 128, MAX_INBOUND = 64, MAX_QUESTIONS = 8, MAX_REFUSALS = 64, ACCEPT_AGAIN_MS = 20 };

struct listener {
    struct proxy *proxy;
    int fd;
    struct watch *watch;
    const struct host *bare; /* the host that it stands for, or NULL if clients name theirs */
};

struct refusal {
    struct host host;
    struct error why;
};

struct proxy {
    struct proxy_setup setup;
    struct run *run;
    struct proxy_report report;
    struct listener listeners[1 + LAUNCH_MAX_HOST_PORTS];
    size_t listener_count;
    struct host local_hosts[LAUNCH_MAX_HOST_PORTS]; /* on the host's loopback, as the person named them */
    uint16_t local_ports[LAUNCH_MAX_HOST_PORTS];
    size_t local_count;
    struct connection *connections; /* oldest first */
    size_t connection_count;
    struct grants allowed;
    struct refusal *refusals;
    size_t refusal_count;
    struct watch *review;
    bool stopping;
    loop_callback *stopped; /* called once the last connection has gone */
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

/* For `host`, or with NULL for any. */
static size_t proxy_count_questions(const struct proxy *proxy, const struct host *host)
{
    size_t count = 0;
    for (const struct connection *other = proxy->connections; other; other = other->next)
        count += other->stage == CONNECTION_DECIDING && (!host || host_equal(&other->url.host, host));
    return count;
}

static const struct error *proxy_earlier_refusal(const struct proxy *proxy, const struct host *host)
{
    for (size_t i = 0; i < proxy->refusal_count; i++)
        if (host_equal(&proxy->refusals[i].host, host))
            return &proxy->refusals[i].why;
    return NULL;
}

/* A command must not be able to talk the person into opening one of their own machine's ports. */
static bool proxy_may_ask(const struct host *host, struct error *err)
{
    AUTO_BUF struct buf name = {0};
    host_write(&name, host);
    if (reach_class(host) == ADDRESS_LOOPBACK)
        return error_set(err, ERROR_REJECTED, "a port of this machine must be named in advance, with --allow-host %s",
                         buf_string(&name));
    return true;
}

/* Submits the connection, turns it away, or leaves it held. */
static void proxy_consider(struct proxy *proxy, struct connection *connection)
{
    const struct host *host = &connection->url.host;
    struct effect effect = connection_effect(connection);
    struct error err;
    const struct grants *covered = proxy->setup.listed ? proxy->setup.listed : &proxy->allowed;
    if (proxy->setup.inbound) {
        connection_submit(connection, covered);
        return;
    }
    if (proxy->setup.listed && !grants_cover(covered, &effect)) {
        error_format(&err, ERROR_REJECTED, "that host and port are not among the hosts listed for %s",
                     proxy->setup.program);
        connection_turn_away(connection, &err, "not among the server's hosts");
        return;
    }
    const struct error *refusal = proxy_earlier_refusal(proxy, host);
    enum verdict verdict = actions_foresee(run_actions(proxy->run), &effect).verdict;
    bool allowed = verdict == VERDICT_ALLOW || grants_cover(covered, &effect);
    if (refusal) {
        connection_turn_away(connection, refusal, NULL);
    } else if (!allowed && proxy->refusal_count == MAX_REFUSALS) {
        error_format(&err, ERROR_REJECTED, "%d hosts have been refused, so no more are asked about", MAX_REFUSALS);
        connection_turn_away(connection, &err, "too many hosts were refused");
    } else if (!allowed && verdict == VERDICT_ASK && !proxy_may_ask(host, &err)) {
        connection_turn_away(connection, &err, "a port of this machine that was not named");
    } else if (allowed || (!proxy_count_questions(proxy, host) && proxy_count_questions(proxy, NULL) < MAX_QUESTIONS)) {
        connection_submit(connection, covered);
    }
}

static void proxy_set_accepting(struct proxy *proxy, bool accepting)
{
    accepting = accepting && proxy->connection_count < (proxy->setup.inbound ? MAX_INBOUND : MAX_CONNECTIONS);
    for (size_t i = 0; i < proxy->listener_count; i++)
        watch_set_events(proxy->listeners[i].watch, accepting ? POLLIN : 0);
}

/* Runs from the loop, where no connection is in the middle of anything. Considering one may free it, but no other. */
static void proxy_on_review(void *context, int detail)
{
    (void)detail;
    struct proxy *proxy = context;
    proxy->review = NULL;
    for (struct connection *connection = proxy->connections, *next; connection; connection = next) {
        next = connection->next;
        if (connection->stage == CONNECTION_HELD && !proxy->setup.parent->stopping)
            proxy_consider(proxy, connection);
    }
    proxy_set_accepting(proxy, true);
    if (proxy->setup.waiting)
        proxy->setup.waiting(proxy->setup.context, proxy_count_questions(proxy, NULL) > 0);
}

static void proxy_review_after(struct proxy *proxy, int64_t delay_ms)
{
    if (!proxy->review && !proxy->stopping)
        proxy->review = loop_timer(run_loop(proxy->run), delay_ms, proxy_on_review, proxy);
}

static void proxy_on_held(struct connection *connection)
{
    proxy_review_after(connection->proxy, 0);
}

static void proxy_on_decided(struct connection *connection, const struct error *refusal)
{
    struct proxy *proxy = connection->proxy;
    struct effect effect = connection_effect(connection);
    if (!refusal && connection->action.approved)
        grants_add_for(&proxy->allowed, &effect);
    else if (refusal && refusal->kind != ERROR_INTERRUPTED && proxy->refusal_count < MAX_REFUSALS &&
             !proxy_earlier_refusal(proxy, &connection->url.host))
        *ARRAY_PUSH(proxy->refusals, proxy->refusal_count) = (struct refusal){connection->url.host, *refusal};
    proxy_review_after(proxy, 0);
}

static struct connection **proxy_link_to(struct proxy *proxy, const struct connection *connection)
{
    struct connection **link = &proxy->connections;
    while (*link != connection)
        link = &(*link)->next;
    return link;
}

static void proxy_on_gone(struct connection *connection)
{
    struct proxy *proxy = connection->proxy;
    *proxy_link_to(proxy, connection) = connection->next;
    proxy->connection_count--;
    proxy_review_after(proxy, 0);
    if (!proxy->connections && proxy->stopped)
        proxy->stopped(proxy->context, 0);
}

static void proxy_on_client(void *context, int detail)
{
    (void)detail;
    static const struct connection_handlers handlers = {proxy_on_held, proxy_on_decided, proxy_on_gone};
    const struct listener *listener = context;
    struct proxy *proxy = listener->proxy;
    int client = accept(listener->fd, NULL, NULL);
    if (client >= 0) {
        (void)fcntl(client, F_SETFD, FD_CLOEXEC);
        struct connection *connection = *proxy_link_to(proxy, NULL) = memory_new(1, sizeof *connection);
        *connection =
            (struct connection){.proxy = proxy, .handlers = &handlers, .report = &proxy->report, .client = client};
        proxy->connection_count++;
        connection_start(connection, listener->bare);
    }
    /* With no descriptor to spare the listener stays ready, and would keep the loop spinning. */
    proxy_set_accepting(proxy, client >= 0);
    proxy_review_after(proxy, client >= 0 ? 0 : ACCEPT_AGAIN_MS);
}

static const struct host *proxy_local_host(const struct proxy *proxy, uint16_t port)
{
    for (size_t i = 0; i < proxy->local_count; i++)
        if (proxy->local_ports[i] == port)
            return &proxy->local_hosts[i];
    return NULL;
}

/* Clients bypass the proxy for loopback, so each port of the host's that the person named gets a listener inside. */
static void proxy_add_if_local(struct proxy *proxy, const struct host *host)
{
    struct address address;
    bool local =
        address_from_host(&address, host) ? address_is_localhost(&address) : string_equal(host->name, "localhost");
    if (!local || !host->port || proxy_local_host(proxy, host->port) || proxy->local_count == LAUNCH_MAX_HOST_PORTS)
        return;
    proxy->local_hosts[proxy->local_count] = *host;
    proxy->local_ports[proxy->local_count++] = host->port;
}

static void proxy_find_local_hosts(struct proxy *proxy)
{
    const struct grants *grants = proxy->setup.listed ? proxy->setup.listed : run_grants(proxy->run);
    for (size_t i = 0; i < grants->count; i++) {
        struct host host;
        if (grants->items[i].kind == GRANT_HOST && host_parse(&host, view_of(grants->items[i].subject), NULL))
            proxy_add_if_local(proxy, &host);
    }
}

static struct proxy *proxy_new(const struct proxy_setup *setup)
{
    struct proxy *proxy = memory_new(1, sizeof *proxy);
    proxy->setup = *setup;
    proxy->run = setup->parent->run;
    proxy->report = (struct proxy_report){.run = proxy->run, .setup = &proxy->setup};
    return proxy;
}

struct proxy *proxy_open_inbound(const struct action *parent, const struct url *address, int listener)
{
    struct proxy *proxy =
        proxy_new(&(struct proxy_setup){.parent = parent, .boundary = "shell_network", .inbound = true});
    grants_add_for(&proxy->allowed, &(struct effect){.kind = EFFECT_PUBLISH, .url = address});
    proxy_add_if_local(proxy, &address->host);
    proxy_listen(proxy, listener, address->host.port);
    return proxy;
}

struct proxy *proxy_open(const struct proxy_setup *setup)
{
    struct proxy *proxy = proxy_new(setup);
    if (proxy_is_offered(proxy->run))
        proxy_find_local_hosts(proxy);
    return proxy;
}

void proxy_describe_listeners(const struct proxy *proxy, cJSON *launch)
{
    json_set_bool(launch, "proxy", proxy_is_offered(proxy->run));
    cJSON *ports = json_set(launch, "host_ports", json_new_array());
    for (size_t i = 0; i < proxy->local_count; i++)
        json_set_integer(ports, NULL, proxy->local_ports[i]);
}

void proxy_listen(struct proxy *proxy, int fd, uint16_t host_port)
{
    const struct host *bare = proxy_local_host(proxy, host_port);
    if (proxy->stopping || proxy->listener_count == COUNT_OF(proxy->listeners) || (host_port && !bare)) {
        fd_close(&fd);
        return;
    }
    struct listener *listener = &proxy->listeners[proxy->listener_count++];
    *listener = (struct listener){.proxy = proxy, .fd = fd, .bare = bare};
    listener->watch = loop_descriptor(run_loop(proxy->run), fd, POLLIN, proxy_on_client, listener);
}

void proxy_attempted(struct proxy *proxy, const char *address, uint16_t port)
{
    struct host host = {.port = port};
    (void)snprintf(host.name, sizeof host.name, "%s", address);
    proxy_report_attempt(&proxy->report, &host);
}

void proxy_take_note(struct proxy *proxy, struct buf *note)
{
    for (struct proxy_report *report = &proxy->report; report->taken < report->sentences.count; report->taken++)
        buf_format(note, "%s%s", note->len ? " " : "", report->sentences.items[report->taken]);
}

void proxy_describe_sent(const struct proxy *proxy, struct buf *out)
{
    sent_tally_write(out, &proxy->report.sent);
}

void proxy_stop(struct proxy *proxy, loop_callback *stopped, void *context)
{
    proxy->stopping = true;
    proxy->stopped = NULL;
    watch_cancel(&proxy->review);
    for (size_t i = 0; i < proxy->listener_count; i++) {
        watch_cancel(&proxy->listeners[i].watch);
        fd_close(&proxy->listeners[i].fd);
    }
    for (struct connection *connection = proxy->connections, *next; connection; connection = next) {
        next = connection->next;
        connection_close(connection);
    }
    proxy->stopped = stopped;
    proxy->context = context;
    if (!proxy->connections && stopped)
        stopped(context, 0);
}

static void proxy_free(void *context, int detail)
{
    (void)detail;
    struct proxy *proxy = context;
    proxy_report_free(&proxy->report);
    grants_free(&proxy->allowed);
    free(proxy->refusals);
    free(proxy);
}

void proxy_close(struct proxy *proxy, struct buf *note)
{
    proxy_stop(proxy, NULL, NULL);
    proxy_report_close(&proxy->report, note);
    proxy_stop(proxy, proxy_free, proxy);
}
