/* The ports that the person named in advance. Each is one lasting action. */
#include "core/gate/network/publication.h"

#include <stdlib.h>

struct standing {
    struct action action;
    struct url address;
    struct publication *publication;
    bool required;
};

static void standing_report(struct run *run, bool required, const struct error *failure)
{
    if (required)
        run_fail(run, failure);
    else if (failure->kind != ERROR_DENIED)
        events_notice(run_events(run), "warning", "A port of your config is not published: %s", failure->message);
}

static void standing_perform(struct action *action)
{
    struct standing *standing = action->owner;
    struct error err;
    standing->publication = publication_open(action, &standing->address, &err);
    if (!standing->publication)
        action_finish(action, &err);
}

static void standing_stop(struct action *action)
{
    struct standing *standing = action->owner;
    publication_close(&standing->publication);
    action_finish(action, NULL);
}

static void standing_finished(struct action *action, const struct error *failure)
{
    struct standing *standing = action->owner;
    if (failure)
        standing_report(action->run, standing->required, failure);
    url_free(&standing->address);
    free(standing);
}

static const struct action_ops ops = {
    .perform = standing_perform, .stop = standing_stop, .finished = standing_finished};

bool publication_is_standing(const struct run *run, uint16_t port)
{
    for (const struct action *action = actions_first(run_actions(run)); action; action = action->next)
        if (action->ops == &ops && action->effects->url->host.port == port)
            return true;
    return false;
}

static void standing_start(struct run *run, uint16_t port, bool required)
{
    struct error err;
    if (run_stop_reason(run) || publication_is_standing(run, port))
        return;
    if (!publication_check(run, port, &err)) {
        standing_report(run, required, &err);
        return;
    }
    struct standing *standing = memory_new(1, sizeof *standing);
    *standing = (struct standing){.action = {.ops = &ops, .owner = standing, .lasting = true},
                                  .address = publication_address(port),
                                  .required = required};
    action_add(&standing->action, (struct effect){.kind = EFFECT_PUBLISH, .url = &standing->address});
    grants_add_for(run_grants(run), standing->action.effects);
    action_submit(run_actions(run), &standing->action);
}

void publication_start_standing(struct run *run)
{
    const struct strings *flags = &run_options(run)->published;
    for (size_t i = 0; i < flags->count; i++) {
        uint64_t port = 0;
        struct error err;
        error_format(&err, ERROR_USAGE, "--publish takes a port number from 1 to 65535, not \"%s\"", flags->items[i]);
        if (view_to_number(view_of(flags->items[i]), &port) && port > 0 && port <= UINT16_MAX)
            standing_start(run, (uint16_t)port, true);
        else
            run_fail(run, &err);
    }
    const cJSON *configured = json_array(run_config(run)->json, "publish");
    for (const cJSON *port = configured ? configured->child : NULL; port; port = port->next)
        standing_start(run, (uint16_t)port->valueint, false);
}
