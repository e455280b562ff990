#include "core/gate/client.h"

#include "core/os/local.h"

#include <stdlib.h>

enum { MAX_HELD_OPS = 200 };

struct client {
    struct run *run;
    struct client *next;
    const struct client_role *role;
    struct peer_handlers handlers;
    struct peer *peer;
    bool outside; /* it connected to the run's socket */
    struct identity identity;
    int holds;
    cJSON *held_ops;
};

static void client_close(struct client *client)
{
    struct client **link = &run_parts(client->run)->clients;
    while (*link != client)
        link = &(*link)->next;
    *link = client->next;
    peer_close(&client->peer);
    cJSON_Delete(client->held_ops);
    free(client);
}

static bool client_serve(struct client *client, const cJSON *json)
{
    const struct client_op *op = client->role->ops;
    while (op->type && !json_is(json, "type", op->type))
        op++;
    if (!op->type)
        return false;
    if (run_stop_reason(client->run))
        return true;
    if (client->holds && !op->urgent) {
        if (cJSON_GetArraySize(client->held_ops) < MAX_HELD_OPS)
            json_set(client->held_ops, NULL, json_copy(json));
        return true;
    }
    if (op->changes)
        client->role->make_way(client->run);
    if (op->serve)
        return op->serve(client, json);
    op->act(client->run, json);
    return true;
}

static bool client_on_message(void *context, struct message *message, struct error *err)
{
    struct client *client = context;
    if (!client->outside && message_is(message, "fail")) {
        message_get_error(message->json, err);
        run_fail(client->run, err);
        return true;
    }
    return client_serve(client, message->json);
}

static void client_on_lost(void *context, const struct error *failure)
{
    struct client *client = context;
    if (!client->outside)
        run_fail(client->run, failure);
    client_close(client);
}

static void client_on_ready(void *context)
{
    (void)context;
}

static void client_on_drained(void *context)
{
    const struct client *client = context;
    if (client->role->drained)
        client->role->drained(client->run);
}

void client_open(struct run *run, int fd, const struct client_role *role, const struct identity *identity)
{
    struct client *client = memory_new(1, sizeof *client);
    *client = (struct client){.run = run, .next = run_parts(run)->clients, .role = role, .outside = identity != NULL};
    client->held_ops = json_new_array();
    if (identity)
        client->identity = *identity;
    client->handlers = (struct peer_handlers){.serve = client_on_message,
                                              .lost = client_on_lost,
                                              .ready = role->confined ? client_on_ready : NULL,
                                              .drained = client_on_drained,
                                              .max_message = role->max_message};
    client->peer = peer_open(run_loop(run), fd, role->name, &client->handlers, client);
    run_parts(run)->clients = client;
}

void clients_close(struct run *run)
{
    while (run_parts(run)->clients)
        client_close(run_parts(run)->clients);
}

size_t clients_count_outside(const struct run *run)
{
    size_t count = 0;
    for (const struct client *client = run_parts(run)->clients; client; client = client->next)
        count += client->outside;
    return count;
}

static struct client *clients_find_person(const struct run *run)
{
    struct client *client = run_parts(run)->clients;
    while (client && client->outside)
        client = client->next;
    return client;
}

struct peer *run_client(const struct run *run)
{
    const struct client *client = clients_find_person(run);
    return client ? client->peer : NULL;
}

void clients_hold(struct run *run)
{
    struct client *client = clients_find_person(run);
    if (client)
        client->holds++;
}

void clients_release(struct run *run)
{
    struct client *client = clients_find_person(run);
    if (!client)
        return;
    for (client->holds--; !client->holds && client->held_ops->child;) {
        AUTO_JSON cJSON *op = cJSON_DetachItemFromArray(client->held_ops, 0);
        client_serve(client, op);
    }
}

static void clients_tell(const struct run *run, enum event_route route, const cJSON *event, struct view body)
{
    for (struct client *client = run_parts(run)->clients; client; client = client->next)
        if (client->role->route == route)
            client->role->hear(client, event, body);
}

void clients_show_event(void *run, cJSON *event, struct view body)
{
    clients_tell(run, ROUTE_CLIENTS, event, body);
}

void clients_note_journalled(void *run, cJSON *event, struct view body)
{
    clients_tell(run, ROUTE_JOURNAL, event, body);
}

struct run *client_run(const struct client *client)
{
    return client->run;
}

struct peer *client_peer(const struct client *client)
{
    return client->peer;
}

void client_change_role(struct client *client, const struct client_role *role)
{
    client->role = role;
}

bool client_answer(struct client *client, const cJSON *op)
{
    const char *name = run_options(client->run)->yes && !client->outside ? "--yes" : client->role->name;
    const struct approver approver = {name, client->outside ? &client->identity : NULL};
    actions_answer(run_actions(client->run), &approver, op);
    return true;
}
