/* Starts a worker and exchanges messages with it. A worker is a separate program that does one kind of work on the
 * gate's orders. What it sends is checked like any outside input. core/os/service.h is the worker's end of the
 * channel. */
#pragma once

#include "core/decide/permit.h"
#include "core/os/peer.h"

struct worker;
/* An order that has not had its reply. */
struct order;

/* How long the end of a run waits for a worker that has been told to end. */
enum { WORKER_END_MS = 10000 };

struct worker_setup {
    const char *folder;                /* of the helper programs */
    const char *program;               /* such as "holdfast-tree" */
    const char *name;                  /* for messages, as in "the NAME process ended"; lent */
    const struct strings *arguments;   /* may be NULL */
    const struct strings *environment; /* NULL for an empty one */
    /* A message that belongs to no order. False, or no handler, means that the worker broke the protocol. */
    bool (*notice)(void *context, struct message *message);
    /* The worker has died or broke the protocol, and its orders are about to fail. Stop it here, or later. */
    void (*lost)(void *context, const struct error *failure);
    enum error_kind loss_kind; /* what they then fail with, in place of ERROR_FAILED */
    void *context;
};

typedef void order_done(void *context, struct message *reply, const struct error *failure);

/* Each may take the message's parts, and may call any function here. */
struct order_handlers {
    /* Called once, and never from within the call that gave the order. `reply` is empty if the worker was lost. */
    order_done *done;
    /* A message before the reply. False, or no handler, means that the worker broke the protocol. */
    bool (*report)(void *context, struct message *report);
};

/* Orders may be given at once. If the worker cannot be started, `lost` is called on the next pass of the event loop. */
NEVER_NULL struct worker *worker_start(struct loop *loop, const struct worker_setup *setup);
/* Closes its channel, on which it exits, and calls no handler. Sets `*worker` to NULL, and accepts NULL. */
void worker_stop(struct worker **worker);
/* Kills a worker that has stopped answering. Its handlers get `failure` before this returns. */
void worker_give_up(struct worker *worker, const struct error *failure);
/* Lets it go on, in case a signal has stopped it. */
void worker_continue(const struct worker *worker);
/* For the end of a run: turns the loop until a handler has stopped the worker, and gives it up after `limit_ms`. */
void worker_await_end(struct worker **worker, int64_t limit_ms);
/* The workers whose processes run, from 0 until this gives NULL. */
struct worker *worker_running(const struct loop *loop, size_t index);
/* Its program and arguments, with spaces between. */
const char *worker_command(const struct worker *worker);
/* Whether every order has had its reply. Accepts NULL. */
bool worker_is_idle(const struct worker *worker);
/* For descriptors and flow control. NULL once the worker is lost. Accepts NULL. */
struct peer *worker_peer(const struct worker *worker);

/* Orders an effect that `permit` allows. Takes `order`, which has a type. `handlers` may be NULL. */
NEVER_NULL struct order *worker_order(struct worker *worker, const struct permit *permit, cJSON *order,
                                      struct view body, const struct order_handlers *handlers, void *context);
/* The same for what changes nothing and gives the model nothing, such as resolving a path before it is judged. */
NEVER_NULL struct order *worker_query(struct worker *worker, cJSON *query, struct view body,
                                      const struct order_handlers *handlers, void *context);
/* For start-up: takes `query`, and runs the event loop until the reply arrives. */
MUST_USE bool worker_await(struct worker *worker, struct message *reply, cJSON *query, struct view body,
                           struct error *err);
/* Sends a further message about an order, and takes it. */
void order_send(struct order *order, cJSON *message, struct view body);
/* Sends `cancel`, and calls no handler of it again. Sets `*order` to NULL, and accepts NULL. */
void order_abandon(struct order **order);
