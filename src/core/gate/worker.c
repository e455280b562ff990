#include "core/gate/worker.h"

#include "core/os/child.h"

#include <signal.h>
#include <stdlib.h>

struct order {
    struct worker *worker;
    struct order *next;
    int64_t id;
    const struct order_handlers *handlers; /* NULL if nobody waits for it */
    void *context;
};

struct worker {
    struct loop *loop;
    struct worker_setup setup;
    struct buf command;
    pid_t pid;
    struct watch *reaper; /* NULL once the process has been reaped */
    struct peer *peer;
    struct order *orders; /* oldest first */
    int64_t order_count;
    struct error loss;
    struct watch *loss_timer;
    bool told_loss;
    bool failing_orders; /* so stopping must leave the freeing to worker_fail_orders */
    bool stopped;
};

static void worker_free(struct worker *worker)
{
    while (worker->orders) {
        AUTO_FREE struct order *order = worker->orders;
        worker->orders = order->next;
    }
    watch_cancel(&worker->loss_timer);
    buf_free(&worker->command);
    free(worker);
}

/* The owner hears first, so that an order which is given again from a handler goes to a new worker. */
static void worker_fail_orders(void *context, int detail)
{
    (void)detail;
    struct worker *worker = context;
    worker->loss_timer = NULL;
    worker->failing_orders = true;
    if (worker->loss.kind == ERROR_FAILED)
        worker->loss.kind = worker->setup.loss_kind;
    if (!worker->told_loss && worker->setup.lost)
        worker->setup.lost(worker->setup.context, &worker->loss);
    worker->told_loss = true;
    while (worker->orders) {
        AUTO_FREE struct order *order = worker->orders;
        AUTO_MESSAGE struct message empty = {.json = json_new_object()};
        worker->orders = order->next;
        if (order->handlers)
            order->handlers->done(order->context, &empty, &worker->loss);
    }
    worker->failing_orders = false;
    if (worker->stopped)
        worker_free(worker);
}

static void worker_fail_orders_soon(struct worker *worker)
{
    if (!worker->loss_timer)
        worker->loss_timer = loop_timer(worker->loop, 0, worker_fail_orders, worker);
}

void worker_give_up(struct worker *worker, const struct error *failure)
{
    peer_close(&worker->peer);
    if (worker->reaper)
        kill(worker->pid, SIGKILL);
    worker->loss = *failure;
    worker_fail_orders(worker, 0);
}

static void worker_on_lost(void *worker, const struct error *failure)
{
    worker_give_up(worker, failure);
}

static bool worker_on_message(void *context, struct message *message, struct error *err)
{
    struct worker *worker = context;
    int64_t id = json_integer(message->json, "order", 0);
    if (!id)
        return worker->setup.notice && worker->setup.notice(worker->setup.context, message);
    struct order **link = &worker->orders;
    while (*link && (*link)->id != id)
        link = &(*link)->next;
    if (!*link)
        return error_set(err, ERROR_FAILED, "it answered an order that it does not have");
    const struct order_handlers *handlers = (*link)->handlers;
    if (!message_is(message, "reply"))
        return !handlers || (handlers->report && handlers->report((*link)->context, message));
    AUTO_FREE struct order *order = *link;
    *link = order->next;
    bool succeeded = json_true(message->json, "ok") || message_get_error(message->json, err);
    if (handlers)
        handlers->done(order->context, message, succeeded ? NULL : err);
    return true;
}

static void worker_on_ready(void *context)
{
    (void)context;
}

static void worker_on_exit(void *context, int status)
{
    (void)status;
    struct worker *worker = context;
    worker->reaper = NULL;
}

static void worker_on_exit_after_stop(void *context, int status)
{
    (void)context, (void)status;
}

struct worker *worker_start(struct loop *loop, const struct worker_setup *setup)
{
    static const struct peer_handlers handlers = {
        .serve = worker_on_message, .lost = worker_on_lost, .ready = worker_on_ready, .takes_descriptors = true};
    struct worker *worker = memory_new(1, sizeof *worker);
    *worker = (struct worker){.loop = loop, .setup = *setup};
    buf_format(&worker->command, "%s ", setup->program);
    if (setup->arguments)
        strings_join(&worker->command, setup->arguments, " ");
    struct child child;
    if (!child_spawn(&child, setup->folder, setup->program, setup->arguments, setup->environment, &worker->loss)) {
        worker_fail_orders_soon(worker);
        return worker;
    }
    worker->pid = child.pid;
    worker->reaper = loop_child(loop, child.pid, worker_on_exit, worker);
    worker->peer = peer_open(loop, child.fd, setup->name, &handlers, worker);
    return worker;
}

void worker_continue(const struct worker *worker)
{
    if (worker->reaper)
        kill(worker->pid, SIGCONT);
}

static void worker_on_overdue(void *limit, int detail)
{
    (void)detail;
    *(struct watch **)limit = NULL;
}

void worker_await_end(struct worker **worker, int64_t limit_ms)
{
    if (!*worker)
        return;
    struct loop *loop = (*worker)->loop;
    struct watch *limit = loop_timer(loop, limit_ms, worker_on_overdue, &limit);
    while (*worker && limit)
        loop_turn(loop);
    watch_cancel(&limit);
    if (*worker) {
        struct error err;
        error_format(&err, ERROR_FAILED, "the %s process did not end in time", (*worker)->setup.name);
        worker_give_up(*worker, &err);
    }
}

void worker_stop(struct worker **worker)
{
    struct worker *stopping = *worker;
    if (!stopping)
        return;
    *worker = NULL;
    peer_close(&stopping->peer);
    worker_continue(stopping);
    if (stopping->reaper)
        loop_child(stopping->loop, stopping->pid, worker_on_exit_after_stop, NULL);
    watch_cancel(&stopping->reaper);
    stopping->stopped = true;
    if (!stopping->failing_orders)
        worker_free(stopping);
}

struct worker *worker_running(const struct loop *loop, size_t index)
{
    return loop_find_context(loop, worker_on_exit, index);
}

const char *worker_command(const struct worker *worker)
{
    return buf_string(&worker->command);
}

bool worker_is_idle(const struct worker *worker)
{
    return !worker || !worker->orders;
}

struct peer *worker_peer(const struct worker *worker)
{
    return worker ? worker->peer : NULL;
}

struct order *worker_query(struct worker *worker, cJSON *query, struct view body, const struct order_handlers *handlers,
                           void *context)
{
    struct order **link = &worker->orders;
    while (*link)
        link = &(*link)->next;
    struct order *order = *link = memory_new(1, sizeof *order);
    *order = (struct order){.worker = worker, .id = ++worker->order_count, .handlers = handlers, .context = context};
    order_send(order, query, body);
    if (!worker->peer && !worker->failing_orders)
        worker_fail_orders_soon(worker);
    return order;
}

struct worker_wait {
    struct message *reply;
    struct error *err;
    bool ended;
    bool succeeded;
};

static void worker_on_awaited(void *context, struct message *reply, const struct error *failure)
{
    struct worker_wait *wait = context;
    message_free(wait->reply);
    *wait->reply = *reply;
    *reply = (struct message){0};
    wait->ended = true;
    wait->succeeded = !failure;
    if (failure)
        *wait->err = *failure;
}

bool worker_await(struct worker *worker, struct message *reply, cJSON *query, struct view body, struct error *err)
{
    static const struct order_handlers handlers = {.done = worker_on_awaited};
    struct worker_wait wait = {.reply = reply, .err = err};
    struct loop *loop = worker->loop;
    worker_query(worker, query, body, &handlers, &wait);
    while (!wait.ended)
        loop_turn(loop);
    return wait.succeeded;
}

struct order *worker_order(struct worker *worker, const struct permit *permit, cJSON *order, struct view body,
                           const struct order_handlers *handlers, void *context)
{
    json_set_integer(order, "permit", permit_action_number(permit));
    return worker_query(worker, order, body, handlers, context);
}

void order_send(struct order *order, cJSON *message, struct view body)
{
    AUTO_JSON cJSON *owned = message;
    json_set_integer(owned, "order", order->id);
    peer_send(order->worker->peer, owned, body);
}

void order_abandon(struct order **order)
{
    if (!*order)
        return;
    order_send(*order, message_new("cancel"), VIEW(""));
    (*order)->handlers = NULL;
    *order = NULL;
}
