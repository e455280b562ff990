#include "core/gate/network/publication.h"

#include "core/decide/reach.h"
#include "core/gate/commands/launcher.h"
#include "core/os/file.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <sys/socket.h>

/* A port that the person named in advance. It is one lasting action. */
struct standing {
    struct action action;
    struct url address;
    struct proxy *proxy;
    bool required;
};

struct url publication_address(uint16_t port)
{
    return (struct url){.host = {.name = "127.0.0.1", .port = port}, .target = string_copy("")};
}

bool publication_check(const struct run *run, uint16_t port, struct error *err)
{
    const struct host *endpoint = run_endpoint(run)->model ? &run_endpoint(run)->url.host : NULL;
    if (!launcher_kind(run)->loopback)
        return error_set(err, ERROR_INVALID, "this sandbox has no loopback, so port %u cannot be published", port);
    if (endpoint && endpoint->port == port && reach_class(endpoint) == ADDRESS_LOOPBACK)
        return error_set(err, ERROR_INVALID, "port %u is the model endpoint's; choose another", port);
    if (reach_is_granted(run_grants(run), &(struct host){.name = "127.0.0.1", .port = port}) ||
        reach_is_granted(run_grants(run), &(struct host){.name = "localhost", .port = port}))
        return error_set(err, ERROR_INVALID, "port %u is forwarded from the host already; choose another", port);
    return true;
}

/* A socket that listens on the host's 127.0.0.1; or -1. */
static int publication_listen(uint16_t port, struct error *err)
{
    const int on = 1;
    const struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    AUTO_FD int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (fd < 0 || fcntl(fd, F_SETFD, FD_CLOEXEC) != 0 ||
        setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        bind(fd, (const struct sockaddr *)&address, sizeof address) != 0 || listen(fd, SOMAXCONN) != 0) {
        error_format_errno(err, "cannot listen on 127.0.0.1:%u", port);
        err->kind = ERROR_NETWORK;
        return -1;
    }
    return fd_take(&fd);
}

struct proxy *publication_open(const struct action *parent, const struct url *address, struct error *err)
{
    const struct proxy_setup setup = {.parent = parent, .boundary = "shell_network", .published = address};
    uint16_t port = address->host.port;
    int listener = publication_listen(port, err);
    if (listener < 0)
        return NULL;
    events_notice(run_events(parent->run), "info", "Port %u of the sandbox is published on 127.0.0.1:%u.", port, port);
    return proxy_open(&setup, listener);
}

static void publication_report(struct run *run, bool required, const struct error *failure)
{
    if (required)
        run_fail(run, failure);
    else if (failure->kind != ERROR_DENIED)
        events_notice(run_events(run), "warning", "A port of your config is not published: %s", failure->message);
}

static void publication_perform(struct action *action)
{
    struct standing *standing = action->owner;
    struct error err;
    standing->proxy = publication_open(action, &standing->address, &err);
    if (!standing->proxy)
        action_finish(action, &err);
}

static void publication_stop(struct action *action)
{
    struct standing *standing = action->owner;
    proxy_close(standing->proxy);
    action_finish(action, NULL);
}

static void publication_finished(struct action *action, const struct error *failure)
{
    struct standing *standing = action->owner;
    if (failure)
        publication_report(action->run, standing->required, failure);
    url_free(&standing->address);
    free(standing);
}

static const struct action_ops publication_ops = {
    .perform = publication_perform, .stop = publication_stop, .finished = publication_finished};

bool publication_is_standing(const struct run *run, uint16_t port)
{
    for (const struct action *action = actions_first(run_actions(run)); action; action = action->next)
        if (action->ops == &publication_ops && action->effects->url->host.port == port)
            return true;
    return false;
}

static void publication_submit(struct run *run, uint16_t port, bool required)
{
    struct error err;
    if (run_stop_reason(run) || publication_is_standing(run, port))
        return;
    if (!publication_check(run, port, &err)) {
        publication_report(run, required, &err);
        return;
    }
    struct standing *standing = memory_new(1, sizeof *standing);
    *standing = (struct standing){.action = {.ops = &publication_ops, .owner = standing, .lasting = true},
                                  .address = publication_address(port),
                                  .required = required};
    action_add(&standing->action, (struct effect){.kind = EFFECT_PUBLISH, .url = &standing->address});
    grants_add_for(run_grants(run), standing->action.effects);
    action_submit(run_actions(run), &standing->action);
}

void publication_start_standing(struct run *run)
{
    const struct strings *flags = &run_options(run)->published;
    for (size_t i = 0; i < flags->count; i++)
        publication_submit(run, (uint16_t)strtol(flags->items[i], NULL, 10), true);
    const cJSON *configured = json_array(run_config(run)->json, "publish");
    for (const cJSON *port = configured ? configured->child : NULL; port; port = port->next)
        publication_submit(run, (uint16_t)port->valueint, false);
}
