#include "core/gate/network/publication.h"

#include "core/decide/reach.h"
#include "core/gate/state.h"
#include "core/os/file.h"

#include <stdlib.h>

/* Further clients wait in the listener's backlog. */
enum { MAX_VISITS = 64, ACCEPT_AGAIN_MS = 20 };

struct visit {
    struct action action;
    struct publication *publication;
    struct visit *next;
    struct tunnel *tunnel;
    struct dial *dial;
    bool joined;
};

struct publication {
    const struct action *parent;
    const struct url *address;
    struct grants allowed;
    int listener;
    struct watch *watch;
    struct watch *retry;
    struct visit *visits;
    size_t visit_count;
};

struct url publication_address(uint16_t port)
{
    return (struct url){.host = {.name = "127.0.0.1", .port = port}, .target = string_copy("")};
}

bool publication_check(const struct run *run, uint16_t port, struct error *err)
{
    const struct host *endpoint = run_endpoint(run)->model ? &run_endpoint(run)->url.host : NULL;
    if (!run->parts->sandbox->dial)
        return error_set(err, ERROR_INVALID, "this sandbox has no loopback, so port %u cannot be published", port);
    if (endpoint && endpoint->port == port && reach_class(endpoint) == ADDRESS_LOOPBACK)
        return error_set(err, ERROR_INVALID, "port %u is the model endpoint's; choose another", port);
    if (reach_is_granted(run_grants(run), &(struct host){.name = "127.0.0.1", .port = port}) ||
        reach_is_granted(run_grants(run), &(struct host){.name = "localhost", .port = port}))
        return error_set(err, ERROR_INVALID, "port %u is forwarded from the host already; choose another", port);
    return true;
}

static void on_dialled(void *context, int fd, const struct error *failure)
{
    struct visit *visit = context;
    visit->dial = NULL;
    visit->joined = !failure;
    if (failure)
        action_finish(&visit->action, failure);
    else
        visit->action.run->parts->tunnels->join(visit->tunnel, fd);
}

static void perform(struct action *action)
{
    struct visit *visit = action->owner;
    struct run *run = action->run;
    struct error err;
    visit->dial = run->parts->sandbox->dial(run->sandbox, action->effects->url->host.port, on_dialled, visit, &err);
    if (!visit->dial)
        action_finish(action, &err);
}

static void stop(struct action *action)
{
    const struct visit *visit = action->owner;
    struct error err;
    error_format(&err, ERROR_INTERRUPTED, "the port was closed");
    if (visit->dial)
        action->run->parts->sandbox->cancel_dial(visit->dial);
    action_finish(action, visit->joined ? NULL : &err);
}

/* As in every `egress`, what is sent is what left the sandbox. */
static void record(const struct visit *visit, const struct error *failure)
{
    const struct host *host = &visit->publication->address->host;
    struct http_totals totals = visit->action.run->parts->tunnels->totals(visit->tunnel);
    cJSON *event = action_event(&visit->action, EVENT_EGRESS);
    json_set_integer(event, "parent", visit->action.parent);
    json_set_string(event, "boundary", "shell_network");
    json_set_bool(event, "inbound", true);
    json_set_string(event, "host", host->name);
    json_set_integer(event, "port", host->port);
    json_set_string(event, "outcome", failure ? error_kind_name(failure->kind) : "done");
    json_set_integer(event, "bytes_sent", (int64_t)totals.received);
    json_set_integer(event, "bytes_received", (int64_t)totals.sent);
    events_emit(run_events(visit->action.run), event, VIEW(""));
}

static void finished(struct action *action, const struct error *failure)
{
    struct visit *visit = action->owner;
    struct publication *publication = visit->publication;
    record(visit, failure);
    action->run->parts->tunnels->close(visit->tunnel);
    struct visit **link = &publication->visits;
    while (*link != visit)
        link = &(*link)->next;
    *link = visit->next;
    publication->visit_count--;
    watch_set_events(publication->watch, POLLIN);
    free(visit);
}

static void on_ended(void *context, const struct error *failure)
{
    struct visit *visit = context;
    action_finish(&visit->action, failure);
}

static void on_retry(void *context, int detail)
{
    (void)detail;
    struct publication *publication = context;
    publication->retry = NULL;
    watch_set_events(publication->watch, POLLIN);
}

static void on_client(void *context, int detail)
{
    (void)detail;
    static const struct tunnel_handlers handlers = {.ended = on_ended};
    static const struct action_ops ops = {.perform = perform, .stop = stop, .finished = finished};
    struct publication *publication = context;
    const struct action *parent = publication->parent;
    struct run *run = parent->run;
    struct visit *visit = memory_new(1, sizeof *visit);
    if (publication->visit_count < MAX_VISITS)
        visit->tunnel = run->parts->tunnels->accept(run_loop(run), publication->listener, true, &handlers, visit);
    if (!visit->tunnel) {
        free(visit);
        /* The listener stays ready, and would keep the loop spinning. */
        watch_set_events(publication->watch, 0);
        if (!publication->retry && publication->visit_count < MAX_VISITS)
            publication->retry = loop_timer(run_loop(run), ACCEPT_AGAIN_MS, on_retry, publication);
        return;
    }
    visit->publication = publication;
    visit->next = publication->visits;
    publication->visits = visit;
    publication->visit_count++;
    visit->action = (struct action){
        .ops = &ops, .owner = visit, .parent = parent->number, .opener = parent, .covered = &publication->allowed};
    action_add(&visit->action, (struct effect){.kind = EFFECT_PUBLISH, .url = publication->address});
    action_submit(run_actions(run), &visit->action);
}

struct publication *publication_open(const struct action *parent, const struct url *address, struct error *err)
{
    struct run *run = parent->run;
    int listener = run->parts->tunnels->listen(address->host.port, err);
    if (listener < 0)
        return NULL;
    struct publication *publication = memory_new(1, sizeof *publication);
    *publication = (struct publication){.parent = parent, .address = address, .listener = listener};
    grants_add_for(&publication->allowed, &(struct effect){.kind = EFFECT_PUBLISH, .url = address});
    publication->watch = loop_descriptor(run_loop(run), listener, POLLIN, on_client, publication);
    events_notice(run_events(run), "info", "Port %u of the sandbox is published on 127.0.0.1:%u.", address->host.port,
                  address->host.port);
    return publication;
}

void publication_close(struct publication **publication)
{
    struct publication *closing = *publication;
    if (!closing)
        return;
    while (closing->visits)
        stop(&closing->visits->action);
    watch_cancel(&closing->watch);
    watch_cancel(&closing->retry);
    fd_close(&closing->listener);
    grants_free(&closing->allowed);
    free(closing);
    *publication = NULL;
}
