#include "core/gate/terms.h"

#include "core/gate/sinks/sinks.h"

bool terms_permit_mode(const struct run *run, enum mode mode, struct ruling *why)
{
    return policy_permits_mode(run_policy(run), mode, why) && (!run_is_headless(run) || run_options(run)->attended ||
                                                               policy_permits_unattended(run_policy(run), mode, why));
}

bool terms_permit_endpoint(const struct policy *policy, const struct endpoint *endpoint, struct ruling *why)
{
    return policy_permits_provider(policy, endpoint->built_in ? endpoint->provider : NULL, &endpoint->url, why) &&
           policy_permits_model(policy, endpoint->model, why);
}

bool terms_check_endpoint(struct run *run, const struct endpoint *endpoint, struct error *err)
{
    struct ruling why;
    if (terms_permit_endpoint(run_policy(run), endpoint, &why))
        return true;
    AUTO_BUF struct buf origin = {0};
    url_write_origin(&origin, &endpoint->url);
    error_format(err, ERROR_DENIED,
                 "the %s policy does not permit %s at %s (%s); choose another with --provider or --model", why.layer,
                 endpoint->model, buf_string(&origin), why.rule);
    cJSON *event = events_violation(run_events(run), "model", &why, err->message);
    json_set_string(event, "host", endpoint->url.host.name);
    events_emit(run_events(run), event, VIEW(""));
    return false;
}

bool terms_lack_price(const struct policy *policy, const struct endpoint *endpoint, struct ruling *why)
{
    return policy_limit(policy, LIMIT_COST_USD, why) > 0 && !endpoint->price.known;
}

bool terms_check_price(struct run *run, const struct endpoint *endpoint, struct error *err)
{
    struct ruling why;
    if (!terms_lack_price(run_policy(run), endpoint, &why))
        return true;
    error_format(
        err, ERROR_DENIED,
        "the %s policy (%s) cannot be kept, because the price of %s is unknown; give it under \"prices\" in %s",
        why.layer, why.rule, endpoint->model, run_config(run)->path);
    events_emit(run_events(run), events_violation(run_events(run), "start", &why, err->message), VIEW(""));
    return false;
}

bool terms_check_start(struct run *run, struct error *err)
{
    struct ruling why;
    if (sinks_are_reachable(run, &why, err) && sinks_await_required(run, &why, err))
        return !run_endpoint(run)->model || terms_check_endpoint(run, run_endpoint(run), err);
    events_emit(run_events(run), events_violation(run_events(run), "start", &why, err->message), VIEW(""));
    return false;
}

bool terms_are_met(const struct run *run)
{
    struct ruling why;
    if (options_need_model(run_options(run)) && run_endpoint(run)->provider && !run_endpoint(run)->model)
        return false;
    return terms_permit_mode(run, run_mode(run), &why) && sinks_are_reachable(run, &why, NULL) &&
           (!run_endpoint(run)->model || terms_permit_endpoint(run_policy(run), run_endpoint(run), &why));
}
