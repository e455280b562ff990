#include "sandbox/launch/proxy_listeners.h"

#include "core/os/file.h"

#include <fcntl.h>
#include <stdlib.h>

/* A listener stays ready until the worker has accepted its client, so it is left alone for a while once it is sent. */
enum { REST_MS = 200 };

struct listener {
    struct proxy_listeners *all;
    struct host host; /* what it stands for; its port is 0 if clients name their hosts */
    int fd;
    struct watch *watch;
    struct watch *rest;
};

struct proxy_listeners {
    struct loop *loop;
    struct service *service;
    struct task *task;
    size_t count;
    struct listener items[];
};

struct proxy_listeners *proxy_listeners_open(struct loop *loop, struct service *service, struct task *task,
                                             const struct launch_order *order)
{
    size_t count = 1 + order->launch.host_port_count;
    struct proxy_listeners *all = memory_new(1, sizeof *all + count * sizeof *all->items);
    *all = (struct proxy_listeners){.loop = loop, .service = service, .task = task, .count = count};
    all->items[0] = (struct listener){.all = all, .fd = -1};
    for (size_t i = 1; i < count; i++)
        all->items[i] = (struct listener){.all = all, .host = order->local_hosts[i - 1], .fd = -1};
    return all;
}

static void proxy_listeners_send(const struct listener *listener)
{
    int copy = fcntl(listener->fd, F_DUPFD_CLOEXEC, 0);
    if (copy < 0)
        return;
    cJSON *report = message_new("listening");
    json_set_string(report, "host", listener->host.name);
    json_set_integer(report, "port", listener->host.port);
    peer_attach_descriptor(service_peer(listener->all->service), copy);
    task_report(listener->all->task, report, VIEW(""));
}

static void proxy_listeners_on_rested(void *context, int detail)
{
    (void)detail;
    struct listener *listener = context;
    listener->rest = NULL;
    watch_set_events(listener->watch, POLLIN);
}

static void proxy_listeners_on_client(void *context, int detail)
{
    (void)detail;
    struct listener *listener = context;
    proxy_listeners_send(listener);
    watch_set_events(listener->watch, 0);
    listener->rest = loop_timer(listener->all->loop, REST_MS, proxy_listeners_on_rested, listener);
}

void proxy_listeners_add(struct proxy_listeners *all, int fd, uint16_t host_port)
{
    for (struct listener *listener = all->items; listener < all->items + all->count; listener++) {
        if (listener->host.port == host_port && listener->fd < 0) {
            listener->fd = fd;
            listener->watch = loop_descriptor(all->loop, fd, POLLIN, proxy_listeners_on_client, listener);
            return;
        }
    }
    fd_close(&fd);
}

void proxy_listeners_close(struct proxy_listeners *all)
{
    for (size_t i = 0; all && i < all->count; i++) {
        struct listener *listener = &all->items[i];
        if (poll(&(struct pollfd){.fd = listener->fd, .events = POLLIN}, 1, 0) > 0)
            proxy_listeners_send(listener);
        watch_cancel(&listener->watch);
        watch_cancel(&listener->rest);
        fd_close(&listener->fd);
    }
    free(all);
}
