#include "core/gate/network/egress.h"

#include "core/decide/action_events.h"

#include <stdio.h>

void egress_add_hosts(cJSON *order, const struct grants *grants)
{
    cJSON *hosts = json_set(order, "granted", json_new_array());
    for (size_t i = 0; i < grants->count; i++)
        if (grants->items[i].kind == GRANT_HOST)
            json_set_string(hosts, NULL, grants->items[i].subject);
}

cJSON *egress_new_order(const char *type, const struct action *action, const char *confined)
{
    const struct effect *effect = permit_effect(action->permit, action->effects->kind);
    const struct endpoint *endpoint = run_endpoint(action->run);
    AUTO_BUF struct buf url = {0};
    url_write(&url, effect->url);
    cJSON *order = message_new(type);
    json_set_view(order, "url", buf_view(&url));
    json_set_string(order, "confined", confined);
    json_set_bool(order, "endpoint",
                  effect->listed || (endpoint->model && host_equal(&endpoint->url.host, &effect->url->host)));
    if (effect->kind != EFFECT_MODEL)
        json_set(order, "denied", json_copy(json_get(run_parts(action->run)->policy_facts, "denied_hosts")));
    egress_add_hosts(order, confined ? action->covered : run_grants(action->run));
    return order;
}

void egress_note_progress(struct egress *egress, const cJSON *message)
{
    if (json_integer(message, "sent", 0) > egress->sent)
        egress->sent = json_integer(message, "sent", 0);
    if (json_integer(message, "received", 0) > egress->received)
        egress->received = json_integer(message, "received", 0);
    if (json_string(message, "via"))
        (void)snprintf(egress->via, sizeof egress->via, "%s", json_text(message, "via"));
}

cJSON *egress_event(const struct egress *egress, const struct action *action, const struct error *failure)
{
    cJSON *event = action_event(action, EVENT_EGRESS);
    json_set_string(event, "boundary", egress->boundary);
    json_set_view(event, "host", view_of(egress->url.host.name));
    json_set_integer(event, "port", egress->url.host.port);
    if (egress->via[0])
        json_set_view(event, "via", view_of(egress->via));
    json_set_string(event, "outcome", failure ? error_kind_name(failure->kind) : "done");
    json_set_integer(event, "bytes_sent", egress->sent);
    json_set_integer(event, "bytes_received", egress->received);
    return event;
}

void egress_finish(struct egress *egress, const cJSON *reply, const struct error *failure)
{
    struct action *action = &egress->action;
    egress->order = NULL;
    if (!failure || failure->kind != ERROR_DENIED || !json_string(reply, "rule")) {
        action_finish(action, failure);
        return;
    }
    AUTO_FREE char *layer = string_format("%.16s", json_text(reply, "layer"));
    struct ruling why;
    ruling_set(&why, layer, "%s", json_text(reply, "rule"));
    action_violate(action, &action->effects[0], &why);
}
