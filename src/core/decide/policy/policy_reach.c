/* The rules on whom a run may talk to. As with commands, a ruling quotes the policy and never what was asked. */
#include "core/decide/policy/layer.h"

bool policy_denies_host(const struct policy *policy, const struct host *host, struct ruling *why)
{
    for (size_t i = 0; i < policy->count; i++) {
        const char *denied = host_patterns_find(&policy->layers[i].hosts_deny, host);
        if (denied) {
            ruling_give(why, policy->layers[i].name, RULE_HOSTS_DENY, denied);
            return true;
        }
    }
    return false;
}

bool policy_permits_host(const struct policy *policy, const struct host *host, struct ruling *why)
{
    if (!policy_permits_network(policy, NETWORK_ON, why) || policy_denies_host(policy, host, why))
        return false;
    for (size_t i = 0; i < policy->count; i++) {
        const struct layer *layer = &policy->layers[i];
        if (layer->hosts_listed && !host_patterns_find(&layer->hosts_allow, host))
            return ruling_give(why, layer->name, RULE_HOSTS_ALLOW, NULL);
    }
    return true;
}

bool policy_permits_provider(const struct policy *policy, const char *built_in, const struct url *url,
                             struct ruling *why)
{
    AUTO_BUF struct buf origin = {0};
    url_write_origin(&origin, url);
    for (size_t i = 0; i < policy->count; i++) {
        const struct layer *layer = &policy->layers[i];
        if (layer->providers_listed && !strings_contain(&layer->providers_allow, buf_string(&origin)) &&
            !(built_in && strings_contain(&layer->providers_allow, built_in)))
            return ruling_give(why, layer->name, RULE_PROVIDERS_ALLOW, NULL);
    }
    return true;
}

bool policy_permits_model(const struct policy *policy, const char *model, struct ruling *why)
{
    for (size_t i = 0; i < policy->count; i++) {
        const struct layer *layer = &policy->layers[i];
        if (layer->models_listed && !strings_contain(&layer->models_allow, model))
            return ruling_give(why, layer->name, RULE_MODELS_ALLOW, NULL);
    }
    return true;
}

bool policy_permits_mcp(const struct policy *policy, const char *server, struct ruling *why)
{
    for (size_t i = 0; i < policy->count; i++) {
        const struct layer *layer = &policy->layers[i];
        if (layer->mcp_listed && !strings_contain(&layer->mcp_allow, server))
            return ruling_give(why, layer->name, RULE_MCP_ALLOW, NULL);
    }
    return true;
}

bool policy_permits_mcp_server(const struct policy *policy, const char *server, const char *url, struct ruling *why)
{
    if (!policy_permits_mcp(policy, server, why))
        return false;
    if (!url)
        return true;
    /* A host that comes from a variable is judged when it is dialled, as every host is. */
    AUTO_URL struct url parsed = {0};
    return policy_permits_network(policy, NETWORK_ON, why) &&
           (!url_parse(&parsed, view_of(url), NULL) || policy_permits_host(policy, &parsed.host, why));
}
