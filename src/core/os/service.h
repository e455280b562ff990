/* A worker's end of its channel to the gate. The gate sends orders, each with an id; the worker may report on one any
 * number of times, and ends it with one reply. core/gate/worker.h is the other end.
 * Every worker also serves `attempt`, with which `holdfast trust` tries its confinement. */
#pragma once

#include "core/os/peer.h"

struct service;
/* An order that has not had its reply. */
struct task;

struct service_entry {
    const char *type;
    /* May take the message's parts, and calls task_reply at once or later. */
    void (*serve)(void *context, struct task *task, struct message *order);
    /* It has an effect, so it is refused unless it names the action that permits it. */
    bool needs_permit;
};

struct service_setup {
    const struct service_entry *entries; /* ends with a NULL type */
    void *context;
    void (*drained)(void *context); /* all that was sent has left; may be NULL */
};

/* Gets each later message of the gate's about a task, such as `cancel`. */
typedef void task_listener(void *context, struct message *message);

/* Takes `fd`, and tells the gate that the process is confined, or with `unconfined` why it is not. */
NEVER_NULL struct service *service_open(struct loop *loop, int fd, const struct service_setup *setup,
                                        const struct error *unconfined);
/* Has `replying` called, with the setup's context, just before each task has its reply. */
void service_on_replying(struct service *service, void (*replying)(void *context));
/* False once the gate has closed the channel or died. The worker then leaves things in order and exits. */
bool service_is_open(const struct service *service);
/* Frees the tasks that are left too. */
void service_close(struct service *service);
/* For descriptors, the backlog, and messages that belong to no order. NULL once the service is not open. */
struct peer *service_peer(const struct service *service);
/* The message with which a process answers for its confinement. `failure` is NULL if it is confined. */
NEVER_NULL cJSON *service_ready_message(const struct error *failure);

void task_listen(struct task *task, task_listener *listener, void *context);
/* Takes `report`, which has a type. */
void task_report(struct task *task, cJSON *report, struct view body);
/* Ends and frees the task. Takes `fields`, which may be NULL. `failure` is NULL on success. */
void task_reply(struct task *task, const struct error *failure, cJSON *fields, struct view body);
