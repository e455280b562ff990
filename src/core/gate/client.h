/* Serves the clients, the programs through which people follow and steer a run: the person's own, and any watchers. A
 * client's role says which events it receives and which ops it may send. One that sends anything else is
 * disconnected. */
#pragma once

#include "core/gate/run.h"

struct client;

struct client_role {
    const char *name; /* the `client` of the approvals that it gives */
    bool confined;    /* it must first say that it has confined itself */
    size_t max_message;
    /* What it may send. It ends with a NULL type, and nothing in it is served once the run is ending. */
    const struct client_op *ops;
    enum event_route route; /* 0 if it hears nothing */
    void (*hear)(struct client *client, const cJSON *event, struct view body);
    void (*make_way)(struct run *run); /* before each op that `changes` things */
    void (*drained)(struct run *run);  /* may be NULL */
};

/* One of the two functions is set. */
struct client_op {
    const char *type;
    void (*act)(struct run *run, const cJSON *op);
    /* For an op that depends on who sent it. False drops the client. */
    bool (*serve)(struct client *client, const cJSON *op);
    bool changes; /* it starts work, or changes what the draft is offered for */
    bool urgent;  /* it is served even while ops are held */
};

/* Takes `fd`. `identity` is NULL for the person's own client, without which the run cannot go on. */
void client_open(struct run *run, int fd, const struct client_role *role, const struct identity *identity);
/* Closes and frees every client. */
void clients_close(struct run *run);
/* Queues the ops of the person's client, in order, until each call has been matched by clients_release. */
void clients_hold(struct run *run);
void clients_release(struct run *run);
/* How many clients have attached from outside the run. */
size_t clients_count_outside(const struct run *run);
/* The subscribers for ROUTE_CLIENTS and ROUTE_JOURNAL. */
void clients_show_event(void *run, cJSON *event, struct view body);
void clients_note_journalled(void *run, cJSON *event, struct view body);

struct run *client_run(const struct client *client);
struct peer *client_peer(const struct client *client);
void client_change_role(struct client *client, const struct client_role *role);
/* The op `answer`. */
bool client_answer(struct client *client, const cJSON *op);
