#include "core/gate/terms.h"

#include "core/gate/events.h"
#include "core/gate/sinks/sinks.h"
#include "core/policy/sinks.h"

bool terms_permit_mode(const struct gate *gate, enum mode mode, struct ruling *why)
{
    return policy_permits_mode(gate->policy, mode, why) &&
           (!gate_is_headless(gate) || policy_permits_unattended(gate->policy, mode, why));
}

bool terms_permit_endpoint(const struct policy *policy, const struct endpoint *endpoint, struct ruling *why)
{
    return policy_permits_provider(policy, endpoint->built_in ? endpoint->provider : NULL, &endpoint->url, why) &&
           policy_permits_model(policy, endpoint->model, why);
}

bool terms_can_be_kept(const struct policy *policy, struct ruling *why, struct error *err)
{
    const struct policy_sink *sink;
    struct ruling network;
    for (size_t i = 0; (sink = policy_sink(policy, i)); i++) {
        if (!sink->required || policy_permits_sink(policy, sink, &network))
            continue;
        ruling_set(why, sink->layer, "audit.sinks: %s", sink_type_names[sink->type]);
        return error_set(err, ERROR_DENIED,
                         "the %s policy (%s) requires a sink on %s, which the %s policy (%s) puts out of reach; "
                         "use a collector on this machine",
                         why->layer, why->rule, sink->url.host.name, network.layer, network.rule);
    }
    return true;
}

bool terms_check_endpoint(struct gate *gate, const struct endpoint *endpoint, struct error *err)
{
    struct ruling why;
    if (terms_permit_endpoint(gate->policy, endpoint, &why))
        return true;
    AUTO_BUF struct buf origin = {0};
    url_write_origin(&origin, &endpoint->url);
    error_format(err, ERROR_DENIED,
                 "the %s policy does not permit %s at %s (%s); choose another with --provider or --model", why.layer,
                 endpoint->model, buf_string(&origin), why.rule);
    cJSON *event = events_violation(gate, "model", &why, err->message);
    json_set_string(event, "host", endpoint->url.host.name);
    events_emit(gate, event, VIEW(""));
    return false;
}

bool terms_lack_price(const struct policy *policy, const struct endpoint *endpoint, struct ruling *why)
{
    return policy_limit(policy, LIMIT_COST_USD, why) > 0 && !endpoint->price.known;
}

bool terms_check_price(struct gate *gate, const struct endpoint *endpoint, struct error *err)
{
    struct ruling why;
    if (!terms_lack_price(gate->policy, endpoint, &why))
        return true;
    error_format(
        err, ERROR_DENIED,
        "the %s policy (%s) cannot be kept, because the price of %s is unknown; give it under \"prices\" in %s",
        why.layer, why.rule, endpoint->model, gate->config.path);
    events_emit(gate, events_violation(gate, "start", &why, err->message), VIEW(""));
    return false;
}

bool terms_check_start(struct gate *gate, struct error *err)
{
    struct ruling why;
    if (terms_can_be_kept(gate->policy, &why, err) && sinks_await_required(gate, &why, err))
        return !gate->endpoint.model || terms_check_endpoint(gate, &gate->endpoint, err);
    events_emit(gate, events_violation(gate, "start", &why, err->message), VIEW(""));
    return false;
}

bool terms_are_met(const struct gate *gate)
{
    struct ruling why;
    if (options_need_model(gate->options) && gate->endpoint.provider && !gate->endpoint.model)
        return false;
    return terms_permit_mode(gate, gate->mode, &why) && terms_can_be_kept(gate->policy, &why, NULL) &&
           (!gate->endpoint.model || terms_permit_endpoint(gate->policy, &gate->endpoint, &why));
}
