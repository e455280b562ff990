#include "core/gate/network/hosts.h"

#include "core/decide/reach.h"
#include "core/store/proxy_variables.h"

#include <string.h>

/* Another name for a denied address must not get round the rule. */
static bool policy_admits(const struct policy *policy, const struct address *address, struct ruling *why)
{
    struct host found = address_host(address);
    struct host localhost = {.name = "localhost", .port = address->port};
    return !policy_denies_host(policy, &found, why) &&
           !(address_is_localhost(address) && policy_denies_host(policy, &localhost, why));
}

static bool grants_admit(const struct host_check *check, const struct address *address, struct ruling *why)
{
    const struct run *run = check->action->run;
    const struct host *host = &check->effect->url->host;
    if (check->confined)
        return reach_admits_listed(check->action->covered, check->confined, address, why);
    const struct host *endpoint = run_endpoint(run)->model ? &run_endpoint(run)->url.host : NULL;
    if (check->effect->listed)
        endpoint = &check->effect->listed->url->host;
    return reach_admits(run_grants(run), endpoint, host, address, why);
}

static bool admit(void *context, const struct address *address)
{
    struct host_check *check = context;
    struct ruling why;
    if ((check->effect->kind == EFFECT_MODEL || policy_admits(run_policy(check->action->run), address, &why)) &&
        grants_admit(check, address, &why))
        return true;
    /* Of several refusals, one about an IPv4 address gives the advice that most often works. */
    if (!check->refused || !strchr(address_host(address).name, ':'))
        check->why = why;
    check->refused = true;
    return false;
}

struct http_route hosts_route(struct host_check *check, struct action *action)
{
    const struct effect *effect = &action->effects[0];
    struct upstream upstream = upstream_from_environment();
    *check = (struct host_check){.action = action, .effect = effect, .proxy = upstream_choose(&upstream, effect->url)};
    return (struct http_route){
        .proxy = check->proxy, .admit = admit, .context = check, .shared = effect->kind == EFFECT_MODEL};
}

void hosts_describe_route(cJSON *event, const struct host_check *check)
{
    if (!check->proxy)
        return;
    AUTO_BUF struct buf via = {0};
    upstream_write(&via, check->proxy);
    json_set_view(event, "via", buf_view(&via));
}

void hosts_finish(struct host_check *check, const struct error *failure)
{
    if (failure && failure->kind == ERROR_DENIED && check->refused)
        action_violate(check->action, check->effect, &check->why);
    else
        action_finish(check->action, failure);
}
