#include "core/gate/network/connections.h"

#include "core/decide/reach.h"
#include "core/gate/commands/launcher.h"

#include <stdlib.h>

/* Hosts beyond MAX_QUESTIONS wait their turn. */
enum { MAX_QUESTIONS = 8, MAX_REFUSALS = 64 };

/* Its URL has no target: a host is approved as a whole, and a path may hold a secret. */
struct connection {
    struct egress egress;
    struct connections *all;
    int64_t number; /* the worker's */
    bool allowed;
    struct dial *dial; /* into the sandbox, for a published port */
};

static cJSON *connections_name(cJSON *message, int64_t number)
{
    json_set_integer(message, "connection", number);
    return message;
}

static void connections_tell_of_questions(struct connections *all)
{
    if (all->setup.waiting && all->waiting != (all->undecided > 0))
        all->setup.waiting(all->setup.context, all->undecided > 0);
    all->waiting = all->undecided > 0;
}

static bool connections_on_report(void *context, struct message *report)
{
    egress_note_progress(context, report->json);
    return message_is(report, "progress");
}

static void connections_on_done(void *context, struct message *reply, const struct error *failure)
{
    egress_note_progress(context, reply->json);
    egress_finish(context, reply->json, failure);
}

/* Has the worker relay to `server`, which it takes; or, if that is -1, to the host that was permitted. */
static void connections_order(void *context, int server, const struct error *failure)
{
    static const struct order_handlers handlers = {.done = connections_on_done, .report = connections_on_report};
    struct connection *connection = context;
    struct egress *egress = &connection->egress;
    const struct proxy_setup *setup = &connection->all->setup;
    connection->dial = NULL;
    if (failure) {
        action_finish(&egress->action, failure);
        return;
    }
    struct worker *worker = net_workers_get(egress->action.run, "");
    if (server >= 0)
        peer_attach_descriptor(worker_peer(worker), server);
    cJSON *order =
        egress_new_order(server >= 0 ? "join" : "connect", &egress->action, setup->listed ? setup->program : NULL);
    egress->order = worker_order(worker, egress->action.permit, connections_name(order, connection->number), VIEW(""),
                                 &handlers, egress);
}

static void connections_perform(struct action *action)
{
    struct connection *connection = action->owner;
    connection->allowed = true;
    connection->all->undecided--;
    connections_tell_of_questions(connection->all);
    if (action->approved)
        grants_add_for(&connection->all->allowed, action->effects);
    if (connection->all->setup.published)
        connection->dial = launcher_dial(action->run, action->permit, connections_order, connection);
    else
        connections_order(connection, -1, NULL);
}

/* Its parent is stopped with it, so proxy_stop limits the wait for the worker's reply. */
static void connections_stop(struct action *action)
{
    struct connection *connection = action->owner;
    if (connection->dial) {
        launcher_cancel_dial(connection->dial);
        action_finish(action, &(struct error){ERROR_INTERRUPTED, "the connection was interrupted"});
    } else {
        order_send(connection->egress.order, message_new("cancel"), VIEW(""));
    }
}

static void connections_describe(struct action *action, cJSON *request)
{
    const struct connection *connection = action->owner;
    json_set_string(request, "program", connection->all->setup.program);
    json_set_string(request, "once", "connections to this host and port, until this command ends");
    json_set_string(request, "warning", "What it does there cannot be undone.");
}

static void connections_finished(struct action *action, const struct error *failure)
{
    AUTO_FREE struct connection *connection = action->owner;
    struct connections *all = connection->all;
    cJSON *event = egress_event(&connection->egress, action, failure);
    json_set_integer(event, "parent", action->parent);
    if (all->setup.published)
        json_set_bool(event, "inbound", true);
    events_emit(run_events(all->run), event, VIEW(""));
    if (failure && all->session) {
        cJSON *answer = connections_name(message_new("refuse"), connection->number);
        message_set_error(answer, failure);
        order_send(all->session, answer, VIEW(""));
        all->refusals += failure->kind == ERROR_DENIED || failure->kind == ERROR_REJECTED;
    }
    all->count--;
    all->undecided -= !connection->allowed;
    connections_tell_of_questions(all);
}

static const struct action_ops connections_ops = {.perform = connections_perform,
                                                  .stop = connections_stop,
                                                  .describe = connections_describe,
                                                  .finished = connections_finished};

/* The answer to an offer that does not become an action now, or NULL. */
static const char *connections_object(const struct connections *all, const struct effect *effect, bool covered)
{
    if (all->setup.listed && !covered)
        return "unlisted";
    enum verdict verdict = actions_foresee(run_actions(all->run), effect).verdict;
    if (covered || verdict == VERDICT_ALLOW)
        return NULL;
    if (all->refusals >= MAX_REFUSALS)
        return "too_many";
    /* A command must not be able to talk the person into opening one of their own machine's ports. */
    if (verdict == VERDICT_ASK && reach_class(&effect->url->host) == ADDRESS_LOOPBACK)
        return "unnamed_port";
    return all->stopping || all->undecided >= MAX_QUESTIONS ? "hold" : NULL;
}

void connections_consider(struct connections *all, int64_t number, const struct host *host)
{
    static char no_target[] = "";
    const struct proxy_setup *setup = &all->setup;
    const struct url url = {
        .secure = true, .host = setup->published ? setup->published->host : *host, .target = no_target};
    struct effect effect = {.kind = setup->published ? EFFECT_PUBLISH : EFFECT_HTTP, .url = &url};
    const struct grants *covered = setup->listed ? setup->listed : &all->allowed;
    const char *objection =
        setup->parent->stopping ? "hold" : connections_object(all, &effect, grants_cover(covered, &effect));
    if (objection) {
        order_send(all->session, connections_name(message_new(objection), number), VIEW(""));
        return;
    }
    struct connection *connection = memory_new(1, sizeof *connection);
    struct action *action = &connection->egress.action;
    *connection =
        (struct connection){.egress = {.boundary = setup->boundary, .url = url}, .all = all, .number = number};
    *action = (struct action){.ops = &connections_ops, .owner = connection, .parent = setup->parent->number};
    action->opener = setup->parent;
    action->covered = covered;
    effect.url = &connection->egress.url;
    action_add(action, effect);
    all->count++;
    all->undecided++;
    action_submit(run_actions(all->run), action);
    connections_tell_of_questions(all);
}

/* Ending a connection ends no other action, so `next` stays valid. */
void connections_end(struct connections *all, const struct error *why)
{
    for (struct action *action = actions_first(run_actions(all->run)), *next; action; action = next) {
        next = action->next;
        struct connection *connection = action->owner;
        if (action->ops != &connections_ops || connection->all != all)
            continue;
        action->opener = NULL;
        if (!connection->egress.order) {
            action_stop(action);
        } else if (why) {
            order_abandon(&connection->egress.order);
            action_finish(action, why);
        }
    }
}
