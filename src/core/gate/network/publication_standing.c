/* The ports that the person named in advance. Each is one lasting action. */
#include "core/gate/events.h"
#include "core/gate/network/publication.h"

#include <stdlib.h>

struct standing {
    struct action action;
    struct url address;
    struct publication *publication;
    bool required;
};

static void report(struct gate *gate, bool required, const struct error *failure)
{
    if (required)
        gate_fail(gate, failure);
    else if (failure->kind != ERROR_DENIED)
        events_notice(gate, "warning", "A port of your config is not published: %s", failure->message);
}

static void perform(struct action *action)
{
    struct standing *standing = action->owner;
    struct error err;
    standing->publication = publication_open(action, &standing->address, &err);
    if (!standing->publication)
        action_finish(action, &err);
}

static void stop(struct action *action)
{
    struct standing *standing = action->owner;
    publication_close(&standing->publication);
    action_finish(action, NULL);
}

static void finished(struct action *action, const struct error *failure)
{
    struct standing *standing = action->owner;
    if (failure)
        report(action->gate, standing->required, failure);
    url_free(&standing->address);
    free(standing);
}

static const struct action_ops ops = {.perform = perform, .stop = stop, .finished = finished};

bool publication_is_standing(const struct gate *gate, uint16_t port)
{
    for (const struct action *action = gate->actions; action; action = action->next)
        if (action->ops == &ops && action->effects->url->host.port == port)
            return true;
    return false;
}

static void start(struct gate *gate, uint16_t port, bool required)
{
    struct error err;
    if (gate->stop_reason || publication_is_standing(gate, port))
        return;
    if (!publication_check(gate, port, &err)) {
        report(gate, required, &err);
        return;
    }
    struct standing *standing = memory_new(1, sizeof *standing);
    *standing = (struct standing){.action = {.ops = &ops, .owner = standing, .lasting = true},
                                  .address = publication_address(port),
                                  .required = required};
    action_add(&standing->action, (struct effect){.kind = EFFECT_PUBLISH, .url = &standing->address});
    grants_add_for(&gate->grants, standing->action.effects);
    action_submit(gate, &standing->action);
}

void publication_start_standing(struct gate *gate)
{
    const struct strings *flags = &gate->options->published;
    for (size_t i = 0; i < flags->count; i++) {
        uint64_t port = 0;
        struct error err;
        error_format(&err, ERROR_USAGE, "--publish takes a port number from 1 to 65535, not \"%s\"", flags->items[i]);
        if (view_to_number(view_of(flags->items[i]), &port) && port > 0 && port <= UINT16_MAX)
            start(gate, (uint16_t)port, true);
        else
            gate_fail(gate, &err);
    }
    const cJSON *configured = json_array(gate->config.json, "publish");
    for (const cJSON *port = configured ? configured->child : NULL; port; port = port->next)
        start(gate, (uint16_t)port->valueint, false);
}
