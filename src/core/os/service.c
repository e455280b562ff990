#include "core/os/service.h"

#include "core/os/attempts.h"

#include <stdlib.h>

struct task {
    struct service *service;
    struct task *next;
    int64_t id;
    task_listener *listener;
    void *context;
};

struct service {
    struct service_setup setup;
    struct peer *peer;
    struct task *tasks;
    int64_t newest_id;
    void (*replying)(void *context);
};

/* A message about a task that has ended crossed with its reply, and is dropped. */
static void service_pass_to_task(const struct service *service, int64_t id, struct message *message)
{
    struct task *task = service->tasks;
    while (task && task->id != id)
        task = task->next;
    if (task && task->listener)
        task->listener(task->context, message);
}

static void service_serve_attempt(void *context, struct task *task, struct message *order)
{
    (void)context;
    cJSON *worked = attempts_make(json_get(order->json, "aims"));
    json_set_string(worked, "name", json_text(order->json, "name"));
    task_reply(task, NULL, worked, VIEW(""));
}

static const struct service_entry *service_find_entry(const struct service *service, const struct message *order)
{
    static const struct service_entry attempt = {"attempt", service_serve_attempt, false};
    for (const struct service_entry *entry = service->setup.entries; entry->type; entry++)
        if (message_is(order, entry->type))
            return entry;
    return message_is(order, attempt.type) ? &attempt : NULL;
}

static bool service_on_message(void *context, struct message *message, struct error *err)
{
    struct service *service = context;
    int64_t id = json_integer(message->json, "order", 0);
    if (id <= service->newest_id) {
        service_pass_to_task(service, id, message);
        return true;
    }
    const struct service_entry *entry = service_find_entry(service, message);
    if (!entry)
        return false;
    struct task *task = memory_new(1, sizeof *task);
    *task = (struct task){.service = service, .next = service->tasks, .id = id};
    service->tasks = task;
    service->newest_id = id;
    if (entry->needs_permit && json_integer(message->json, "permit", 0) <= 0) {
        error_format(err, ERROR_DENIED, "the order \"%s\" came without a permit", entry->type);
        task_reply(task, err, NULL, VIEW(""));
    } else {
        entry->serve(service->setup.context, task, message);
    }
    return true;
}

static void service_on_lost(void *context, const struct error *failure)
{
    (void)failure;
    struct service *service = context;
    peer_close(&service->peer);
}

static void service_on_drained(void *context)
{
    const struct service *service = context;
    if (service->setup.drained)
        service->setup.drained(service->setup.context);
}

cJSON *service_ready_message(const struct error *failure)
{
    cJSON *ready = message_new("ready");
    json_set_bool(ready, "confined", !failure);
    if (failure)
        message_set_error(ready, failure);
    return ready;
}

struct service *service_open(struct loop *loop, int fd, const struct service_setup *setup,
                             const struct error *unconfined)
{
    static const struct peer_handlers handlers = {
        .serve = service_on_message, .lost = service_on_lost, .drained = service_on_drained, .takes_descriptors = true};
    struct service *service = memory_new(1, sizeof *service);
    service->setup = *setup;
    service->peer = peer_open(loop, fd, "gate", &handlers, service);
    AUTO_JSON cJSON *ready = service_ready_message(unconfined);
    peer_send(service->peer, ready, VIEW(""));
    if (unconfined)
        peer_close(&service->peer);
    return service;
}

void service_on_replying(struct service *service, void (*replying)(void *context))
{
    service->replying = replying;
}

bool service_is_open(const struct service *service)
{
    return service->peer != NULL;
}

void service_close(struct service *service)
{
    peer_close(&service->peer);
    while (service->tasks)
        task_reply(service->tasks, NULL, NULL, VIEW(""));
    free(service);
}

struct peer *service_peer(const struct service *service)
{
    return service->peer;
}

void task_listen(struct task *task, task_listener *listener, void *context)
{
    task->listener = listener;
    task->context = context;
}

void task_report(struct task *task, cJSON *report, struct view body)
{
    AUTO_JSON cJSON *owned = report;
    json_set_integer(owned, "order", task->id);
    peer_send(task->service->peer, owned, body);
}

void task_reply(struct task *task, const struct error *failure, cJSON *fields, struct view body)
{
    if (task->service->replying)
        task->service->replying(task->service->setup.context);
    task_report(task, message_reply(fields, failure), body);
    struct task **link = &task->service->tasks;
    while (*link != task)
        link = &(*link)->next;
    *link = task->next;
    free(task);
}
