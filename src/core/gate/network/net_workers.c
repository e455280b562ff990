#include "core/gate/network/net_workers.h"

#include "core/gate/variables.h"

#include <stdlib.h>

/* The endpoint of a model worker that was started early, and has had no order. */
#define UNCLAIMED "unclaimed"

/* One entry of the run's list. It lasts for the run, while its process comes and goes. */
struct net_workers {
    struct net_workers *next;
    char *endpoint;
    struct worker *worker;
};

static void net_workers_on_lost(void *context, const struct error *failure)
{
    (void)failure;
    struct net_workers *entry = context;
    worker_stop(&entry->worker);
}

/* The notice may have crossed with a new order. */
static bool net_workers_on_notice(void *context, struct message *notice)
{
    struct net_workers *entry = context;
    if (worker_is_idle(entry->worker))
        worker_stop(&entry->worker);
    return message_is(notice, "idle");
}

static struct net_workers *net_workers_find(struct run *run, const char *endpoint)
{
    for (struct net_workers *entry = run_parts(run)->net; entry; entry = entry->next) {
        if (*endpoint && string_equal(entry->endpoint, UNCLAIMED))
            string_replace(&entry->endpoint, endpoint);
        if (string_equal(entry->endpoint, endpoint))
            return entry;
    }
    struct net_workers *entry = memory_new(1, sizeof *entry);
    *entry = (struct net_workers){.next = run_parts(run)->net, .endpoint = string_copy(endpoint)};
    run_parts(run)->net = entry;
    return entry;
}

struct worker *net_workers_get(struct run *run, const char *endpoint)
{
    struct net_workers *entry = net_workers_find(run, endpoint);
    if (entry->worker)
        return entry->worker;
    AUTO_STRINGS struct strings arguments = {0};
    AUTO_STRINGS struct strings environment = {0};
    strings_add(&arguments, *endpoint ? "model" : "web");
    variables_list_for_network(&environment);
    entry->worker = worker_start(run_loop(run), &(struct worker_setup){.folder = run_helpers(run),
                                                                       .program = "holdfast-net",
                                                                       .name = "network",
                                                                       .arguments = &arguments,
                                                                       .environment = &environment,
                                                                       .notice = net_workers_on_notice,
                                                                       .lost = net_workers_on_lost,
                                                                       .loss_kind = ERROR_NETWORK,
                                                                       .context = entry});
    return entry->worker;
}

void net_workers_prepare(struct run *run)
{
    net_workers_get(run, UNCLAIMED);
}

void net_workers_keep_only(struct run *run, const char *endpoint)
{
    for (struct net_workers *entry = run_parts(run)->net; entry; entry = entry->next)
        if (*entry->endpoint && !string_equal(entry->endpoint, endpoint) && worker_is_idle(entry->worker))
            worker_stop(&entry->worker);
}

void net_workers_close(struct run *run)
{
    while (run_parts(run)->net) {
        AUTO_FREE struct net_workers *entry = run_parts(run)->net;
        run_parts(run)->net = entry->next;
        worker_stop(&entry->worker);
        free(entry->endpoint);
    }
}
