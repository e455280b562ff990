#include "ui/evidence/rejudge.h"

#include "core/decide/policy/paths.h"
#include "core/proto/effect.h"
#include "ui/evidence/decision.h"

#include <string.h>

static const char *const reproducible_rules[] = {"paths.", "hosts.", "network:", "tools.", "mcp.", "models."};

/* Which files git tracked is not recorded, and a tracked file is never hidden. */
static bool assume_tracked(void *context, const char *name)
{
    (void)context;
    (void)name;
    return true;
}

static bool path_reaches(const struct policy *policy, const cJSON *effect, enum path_class least, struct ruling *why)
{
    const struct path_rules rules = {.policy = policy, .is_tracked = assume_tracked};
    const char *path = json_string(effect, "path");
    if (!path)
        return ruling_set(why, "built-in", "the path is not in the log");
    bool folder = json_true(effect, "is_folder") || json_is(effect, "kind", "open_folder");
    return path_classify(&rules, string_equal(path, ".") ? "" : path, folder, why) >= least;
}

static bool permits_host(const struct policy *policy, const cJSON *effect, struct ruling *why)
{
    struct host host = {.port = (uint16_t)json_integer(effect, "port", 0)};
    const char *name = json_text(effect, "host");
    AUTO_FREE char *text = string_format(strchr(name, ':') ? "[%s]:%u" : "%s:%u", name, host.port);
    if (!host_parse(&host, view_of(text), NULL) || host.port != json_integer(effect, "port", 0))
        return ruling_set(why, "built-in", "that is no host");
    return policy_permits_host(policy, &host, why);
}

static bool permits_port(const struct policy *policy, const cJSON *effect, struct ruling *why)
{
    const struct host by_name = {.name = "localhost", .port = (uint16_t)json_integer(effect, "port", 0)};
    return permits_host(policy, effect, why) && !policy_denies_host(policy, &by_name, why);
}

/* A request for the list of models names none. */
static bool permits_model(const struct policy *policy, const cJSON *effect, struct ruling *why)
{
    const char *model = json_string(effect, "model");
    return policy_permits_network(policy, NETWORK_ENDPOINT_ONLY, why) &&
           (!model || policy_permits_model(policy, model, why));
}

static bool permits_server(const struct policy *policy, const cJSON *effect, struct ruling *why)
{
    const char *server = json_string(effect, "server");
    return !server || policy_permits_mcp(policy, server, why);
}

static bool permits_call(const struct policy *policy, const cJSON *effect, struct ruling *why)
{
    AUTO_FREE char *tool = string_format("mcp__%s__%s", json_text(effect, "server"), json_text(effect, "tool"));
    return policy_permits_mcp(policy, json_text(effect, "server"), why) && policy_permits_tool(policy, tool, why);
}

static bool permits(const struct policy *policy, const cJSON *effect, struct ruling *why)
{
    switch (effect_kind_named(json_text(effect, "kind"))) {
    case EFFECT_READ:
    case EFFECT_LIST:
    case EFFECT_SEARCH:
        return path_reaches(policy, effect, PATH_SEALED, why);
    case EFFECT_WRITE:
    case EFFECT_REMOVE:
    case EFFECT_OPEN_FOLDER:
        return path_reaches(policy, effect, PATH_GUARDED, why);
    case EFFECT_HTTP:
        return permits_host(policy, effect, why);
    case EFFECT_PUBLISH:
        return permits_port(policy, effect, why);
    case EFFECT_MODEL:
        return permits_model(policy, effect, why);
    case EFFECT_EXECUTE:
    case EFFECT_PIN:
        return permits_server(policy, effect, why);
    case EFFECT_MCP:
        return permits_call(policy, effect, why);
    case EFFECT_NONE:
        break;
    }
    return ruling_set(why, "built-in", "no rule allows it");
}

/* The log has U+FFFD for the bytes of a name that are not UTF-8, so a pattern may match one and not the other. */
static bool has_inexact_path(const cJSON *effect)
{
    return strstr(json_text(effect, "path"), "\xef\xbf\xbd") != NULL;
}

/* A remote server's pin is also refused for its address, which the log does not have. */
static bool rests_on_address(const cJSON *effect, const char *rule)
{
    return json_is(effect, "kind", "pin") && (string_starts(rule, "network:") || string_starts(rule, "hosts."));
}

static bool is_reproducible(const char *rule)
{
    for (size_t i = 0; i < COUNT_OF(reproducible_rules); i++)
        if (string_starts(rule, reproducible_rules[i]))
            return true;
    return false;
}

/* It compares rulings and not verdicts: to read a hidden file that is also read-only is refused by the second rule. */
static bool is_refused_by(const struct policy *policy, const cJSON *effect, const cJSON *ruling)
{
    struct ruling why = {0};
    (void)permits(policy, effect, &why);
    return json_is(ruling, "rule", why.rule) && string_equal(json_text(ruling, "layer"), why.layer);
}

/* The ruling must follow for one of the effects from `first` up to, and without, `end`. */
static bool check_refusal(const struct policy *policy, const cJSON *ruling, const cJSON *first, const cJSON *end,
                          int64_t *judged, struct error *err)
{
    const char *rule = json_text(ruling, "rule");
    if (!is_reproducible(rule))
        return true;
    bool unknown = false;
    for (const cJSON *effect = first; effect != end; effect = effect->next) {
        if (is_refused_by(policy, effect, ruling)) {
            ++*judged;
            return true;
        }
        unknown |= has_inexact_path(effect) || rests_on_address(effect, rule);
    }
    return unknown || error_set(err, ERROR_CHECK, "the refusal by \"%s\" does not follow from the policy", rule);
}

static bool contradict_verdict(const cJSON *ruling, const struct ruling *why, struct error *err)
{
    return error_set(err, ERROR_CHECK, "the verdict \"%s\" is against the policy (%s, %s)",
                     json_text(ruling, "verdict"), why->rule, why->layer);
}

static bool check_permission(const struct policy *policy, const cJSON *ruling, const cJSON *effect, int64_t *judged,
                             struct error *err)
{
    struct ruling why = {0};
    if (has_inexact_path(effect))
        return true;
    *judged += !json_is(effect, "kind", "execute");
    return permits(policy, effect, &why) || contradict_verdict(ruling, &why, err);
}

static bool check_effect(const struct policy *policy, const cJSON *decision, struct ruled_effect each, int64_t *judged,
                         struct error *err)
{
    int of_action = name_index(verdict_names, json_text(decision, "verdict"));
    int of_effect = name_index(verdict_names, json_text(each.ruling, "verdict"));
    if (of_action < 0 || of_effect < 0)
        return error_set(err, ERROR_CHECK, "a verdict is not allow, ask or deny");
    if (of_action == VERDICT_DENY && of_effect == VERDICT_DENY)
        return each.ruling == decision ||
               check_refusal(policy, each.ruling, each.effect, each.effect->next, judged, err);
    if (!check_permission(policy, of_effect == VERDICT_DENY ? decision : each.ruling, each.effect, judged, err))
        return false;
    return of_action <= of_effect ||
           error_set(err, ERROR_CHECK, "the action's verdict is \"%s\", but that on one of its effects is \"%s\"",
                     verdict_names[of_action], verdict_names[of_effect]);
}

bool rejudge_decision(const struct policy *policy, const cJSON *decision, int64_t *judged, struct error *err)
{
    struct ruled_effect each = decision_first_effect(decision);
    if (!each.effect)
        return error_set(err, ERROR_CHECK, "the decision lists no effects");
    struct ruling why = {0};
    const char *tool = json_string(decision, "tool");
    /* Where the effects have rulings of their own, those are what is counted. */
    int64_t uncounted = 0;
    if (json_is(decision, "verdict", "deny")) {
        if (!check_refusal(policy, decision, each.effect, NULL, each.ruling == decision ? judged : &uncounted, err))
            return false;
    } else if (tool && !policy_permits_tool(policy, tool, &why)) {
        return contradict_verdict(decision, &why, err);
    }
    for (; each.effect; each = decision_next_effect(each))
        if (!check_effect(policy, decision, each, judged, err))
            return false;
    return true;
}
