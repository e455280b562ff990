#include "core/gate/commands/inspection.h"

#include "core/gate/draft.h"

#include <stdlib.h>

struct inspection {
    struct order *order;
    void (*done)(void *context, bool passed);
    void *context;
};

static void inspection_on_reply(void *context, struct message *reply, const struct error *failure)
{
    AUTO_FREE struct inspection *inspection = context;
    inspection->done(inspection->context, !failure && json_true(reply->json, "passed"));
}

struct inspection *inspection_start(struct run *run, int64_t action, void (*done)(void *context, bool passed),
                                    void *context)
{
    static const struct order_handlers handlers = {.done = inspection_on_reply};
    struct inspection *inspection = memory_new(1, sizeof *inspection);
    *inspection = (struct inspection){.done = done, .context = context};
    cJSON *query = message_new("inspect");
    json_set_integer(query, "action", action);
    inspection->order = worker_query(draft_worker(run_parts(run)->draft), query, VIEW(""), &handlers, inspection);
    return inspection;
}

void inspection_cancel(struct inspection **inspection)
{
    if (*inspection)
        order_abandon(&(*inspection)->order);
    free(*inspection);
    *inspection = NULL;
}
