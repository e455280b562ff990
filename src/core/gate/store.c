#include "core/gate/store.h"

#include "core/os/process.h"

#include <stdlib.h>

struct store_query {
    struct run *run;
    struct store_query *next;
    order_done *done;
    void *context;
};

struct store {
    struct worker *worker; /* NULL while it has no work */
    struct store_query *queries;
    bool held;
};

static void store_on_lost(void *context, const struct error *failure)
{
    (void)failure;
    struct store *store = context;
    worker_stop(&store->worker);
}

/* It needs the person's variables, since any of them may be a key. It may start after a command has run, so it gets
 * none that makes the C library load code. */
static struct store *store_start(struct run *run)
{
    static const char *const loaders[] = {"LD_", "DYLD_", "GCONV_PATH=", "LOCPATH=", "GLIBC_TUNABLES="};
    struct run_parts *parts = run_parts(run);
    if (!parts->store)
        parts->store = memory_new(1, sizeof *parts->store);
    if (parts->store->worker)
        return parts->store;
    AUTO_STRINGS struct strings variables = {0};
    process_environment(&variables);
    for (size_t loader = 0; loader < COUNT_OF(loaders); loader++)
        for (size_t i = variables.count; i-- > 0;)
            if (string_starts(variables.items[i], loaders[loader]))
                strings_remove(&variables, i);
    parts->store->worker = worker_start(run_loop(run), &(struct worker_setup){.folder = run_helpers(run),
                                                                              .program = "holdfast-store",
                                                                              .name = "settings",
                                                                              .arguments = run_arguments(run),
                                                                              .environment = &variables,
                                                                              .lost = store_on_lost,
                                                                              .context = parts->store});
    return parts->store;
}

static void store_stop_if_idle(struct store *store)
{
    if (!store->held && !store->queries)
        worker_stop(&store->worker);
}

static void store_on_reply(void *context, struct message *reply, const struct error *failure)
{
    AUTO_FREE struct store_query *query = context;
    struct store *store = run_parts(query->run)->store;
    struct store_query **link = &store->queries;
    while (*link != query)
        link = &(*link)->next;
    *link = query->next;
    query->done(query->context, reply, failure);
    store_stop_if_idle(store);
}

static cJSON *store_add_config(const struct run *run, cJSON *query)
{
    if (run_config(run)->json)
        json_set(query, "config", json_copy(run_config(run)->json));
    return query;
}

void store_ask(struct run *run, cJSON *query, struct view body, order_done *done, void *context)
{
    static const struct order_handlers handlers = {.done = store_on_reply};
    struct store *store = store_start(run);
    struct store_query *asked = memory_new(1, sizeof *asked);
    *asked = (struct store_query){run, store->queries, done, context};
    store->queries = asked;
    worker_query(store->worker, store_add_config(run, query), body, &handlers, asked);
}

struct worker *store_hold(struct run *run)
{
    struct store *store = store_start(run);
    store->held = true;
    return store->worker;
}

bool store_await(struct run *run, struct message *reply, cJSON *query, struct view body, struct error *err)
{
    return worker_await(store_hold(run), reply, store_add_config(run, query), body, err);
}

void store_release(struct run *run)
{
    struct store *store = run_parts(run)->store;
    if (!store)
        return;
    store->held = false;
    store_stop_if_idle(store);
}

void store_close(struct run *run)
{
    AUTO_FREE struct store *store = run_parts(run)->store;
    if (!store)
        return;
    run_parts(run)->store = NULL;
    worker_stop(&store->worker);
    while (store->queries) {
        AUTO_FREE struct store_query *query = store->queries;
        store->queries = query->next;
    }
}
