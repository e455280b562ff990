#include "core/gate/network/route.h"

static bool route_grant_host(struct grants *grants, const char *text, struct error *err)
{
    struct host host;
    if (!host_parse(&host, view_of(text), err))
        return error_set(err, ERROR_USAGE, "--allow-host takes HOST or HOST:PORT, with no scheme or path: %s",
                         err->message);
    AUTO_BUF struct buf subject = {0};
    host_write(&subject, &host);
    grants_add(grants, GRANT_HOST, buf_view(&subject));
    return true;
}

bool route_load_grants(struct run *run, struct error *err)
{
    const cJSON *configured = json_get(run_config(run)->json, "hosts");
    for (const cJSON *item = configured ? configured->child : NULL; item; item = item->next)
        if (!route_grant_host(run_grants(run), item->valuestring, err))
            return false;
    for (size_t i = 0; i < run_options(run)->hosts.count; i++)
        if (!route_grant_host(run_grants(run), run_options(run)->hosts.items[i], err))
            return false;
    return true;
}

cJSON *route_new_order(const char *type, const struct action *action, const struct effect *effect, const char *confined)
{
    const struct grants *grants = confined ? action->covered : run_grants(action->run);
    const struct endpoint *endpoint = run_endpoint(action->run);
    AUTO_BUF struct buf url = {0};
    url_write(&url, effect->url);
    cJSON *order = message_new(type);
    json_set_view(order, "url", buf_view(&url));
    json_set_string(order, "confined", confined);
    json_set_bool(order, "endpoint",
                  effect->listed || (endpoint->model && host_equal(&endpoint->url.host, &effect->url->host)));
    if (effect->kind != EFFECT_MODEL)
        json_set(order, "denied", policy_list_denied_hosts(run_policy(action->run)));
    cJSON *granted = json_set(order, "granted", json_new_array());
    for (size_t i = 0; i < grants->count; i++)
        if (grants->items[i].kind == GRANT_HOST)
            json_set_string(granted, NULL, grants->items[i].subject);
    return order;
}

void route_finish(struct action *action, const cJSON *reply, const struct error *failure)
{
    if (!failure || failure->kind != ERROR_DENIED || !json_string(reply, "rule")) {
        action_finish(action, failure);
        return;
    }
    AUTO_FREE char *layer = string_format("%.16s", json_text(reply, "layer"));
    struct ruling why;
    ruling_set(&why, layer, "%s", json_text(reply, "rule"));
    action_violate(action, &action->effects[0], &why);
}
