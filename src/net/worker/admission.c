#include "net/worker/admission.h"

#include "core/decide/policy/host_patterns.h"
#include "core/decide/resolved.h"
#include "core/proto/address_host.h"
#include "core/store/proxy_variables.h"
#include "net/http/upstream_choice.h"

#include <string.h>

bool admission_read(struct admission *admission, struct message *order, struct error *err)
{
    *admission = (struct admission){.order = order->json};
    order->json = NULL;
    AUTO_STRINGS struct strings granted = {0};
    json_strings(&granted, admission->order, "granted");
    for (size_t i = 0; i < granted.count; i++)
        grants_add(&admission->granted, GRANT_HOST, view_of(granted.items[i]));
    if (!url_parse(&admission->url, view_of(json_text(admission->order, "url")), err))
        return false;
    const struct upstream upstream = upstream_from_environment();
    admission->proxy = upstream_choose(&upstream, &admission->url);
    return true;
}

void admission_free(struct admission *admission)
{
    json_free_variable(&admission->order);
    url_free(&admission->url);
    grants_free(&admission->granted);
}

/* A pattern that cannot be read denies every host. */
static bool admission_denies(const struct admission *admission, const struct host *host, struct ruling *why)
{
    const cJSON *rules = json_array(admission->order, "denied");
    for (const cJSON *rule = rules ? rules->child : NULL; rule; rule = rule->next) {
        CLEANUP(host_patterns_free) struct host_patterns patterns = {0};
        if (!host_patterns_add(&patterns, json_text(rule, "pattern"), NULL) || host_patterns_find(&patterns, host)) {
            ruling_give(why, json_text(rule, "layer"), RULE_HOSTS_DENY, json_text(rule, "pattern"));
            return true;
        }
    }
    return false;
}

/* Another name for a denied address must not get round the rule. */
static bool admission_by_policy(const struct admission *admission, const struct address *address, struct ruling *why)
{
    const struct host found = address_host(address);
    const struct host localhost = {.name = "localhost", .port = address->port};
    return !admission_denies(admission, &found, why) &&
           !(address_is_localhost(address) && admission_denies(admission, &localhost, why));
}

static bool admission_by_grants(const struct admission *admission, const struct address *address, struct ruling *why)
{
    const struct host *host = &admission->url.host;
    const char *confined = json_string(admission->order, "confined");
    if (confined)
        return resolved_admits_listed(&admission->granted, confined, address, why);
    return resolved_admits(&admission->granted, json_true(admission->order, "endpoint") ? host : NULL, host, address,
                           why);
}

static bool admission_admit(void *context, const struct address *address)
{
    struct admission *admission = context;
    struct ruling why;
    if (admission_by_policy(admission, address, &why) && admission_by_grants(admission, address, &why))
        return true;
    /* Of several refusals, one about an IPv4 address gives the advice that most often works. */
    if (!admission->refused || !strchr(address_host(address).name, ':'))
        admission->why = why;
    admission->refused = true;
    return false;
}

struct http_route admission_route(struct admission *admission)
{
    return (struct http_route){.proxy = admission->proxy, .admit = admission_admit, .context = admission};
}

void admission_describe(cJSON *message, const struct admission *admission, struct http_totals totals)
{
    json_set_integer(message, "sent", (int64_t)totals.sent);
    json_set_integer(message, "received", (int64_t)totals.received);
    if (admission->proxy) {
        AUTO_BUF struct buf via = {0};
        upstream_write(&via, admission->proxy);
        json_set_view(message, "via", buf_view(&via));
    }
    if (admission->refused) {
        json_set_string(message, "layer", admission->why.layer);
        json_set_string(message, "rule", admission->why.rule);
    }
}
