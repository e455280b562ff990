#include "ui/evidence/rejudge.h"

#include "core/decide/judge.h"
#include "ui/evidence/logged_decision.h"
#include "ui/evidence/logged_names.h"

#include <string.h>

static bool rejudge_read_host(struct host *host, const cJSON *effect)
{
    const char *name = json_text(effect, "host");
    int64_t port = json_integer(effect, "port", 0);
    AUTO_FREE char *text = string_format(strchr(name, ':') ? "[%s]:%u" : "%s:%u", name, (uint16_t)port);
    return host_parse(host, view_of(text), NULL) && host->port == port;
}

/* Asks the gate's own judge, under the loosest facts that the policy leaves: the mode is auto, the person has granted
 * the effect, and no file is hidden. */
static bool rejudge_effect(const struct policy *policy, const struct effect *effect, struct ruling *why)
{
    const struct globs nothing = {0};
    const struct path_rules rules = {.policy = policy, .hide = &nothing};
    const struct layout layout = {.roots[0].path = "/", .root_count = 1};
    AUTO_GRANTS struct grants grants = {0};
    if (effect->kind == EFFECT_HTTP)
        grants_add_for(&grants, effect);
    const struct facts facts = {.policy = policy,
                                .rules = &rules,
                                .layout = &layout,
                                .grants = &grants,
                                .mode = MODE_AUTO,
                                .tier = TIER_TRANSACTIONS,
                                .endpoint.url = effect->url};
    struct judgement judgement = judge_effect(&facts, effect, BY_RUN);
    *why = judgement.why;
    /* The log does not have a provider's whole origin, so only the model's name is in question. */
    if (why->kind == RULE_PROVIDERS_ALLOW)
        return !effect->text || policy_permits_model(policy, effect->text, why);
    /* The list of guarded paths grows from one release to the next. */
    return judgement.verdict != VERDICT_DENY || why->kind == RULE_GUARDED;
}

/* Builds the effect again from what the log keeps of it, and judges that. */
static bool rejudge_permits(const struct policy *policy, const cJSON *record, enum effect_kind kind, struct ruling *why)
{
    const char *server = json_string(record, "server");
    /* The log has no command line, and not the address of a server that is pinned. */
    if (kind == EFFECT_EXECUTE || kind == EFFECT_PIN)
        return !server || policy_permits_mcp_server(policy, server, NULL, why);
    const char *path = json_string(record, "path");
    AUTO_FREE char *name = string_copy(string_equal(path, ".") ? "" : path);
    bool opened = json_is(record, "kind", "open_folder");
    bool folder = json_true(record, "is_folder") || opened;
    struct change change = {.place = {.relative = name, .name = name, .folder = folder}};
    struct url url = {0};
    const struct model_site site = {.url = &url};
    const struct effect effect = {.kind = kind,
                                  .place = &change.place,
                                  .change = &change,
                                  .url = &url,
                                  .text = json_string(record, "model"),
                                  .listed = json_string(record, "model") ? NULL : &site,
                                  .server = json_text(record, "server"),
                                  .tool = json_text(record, "tool"),
                                  .pin = json_text(record, "pin")};
    bool has_host = kind == EFFECT_HTTP || kind == EFFECT_PUBLISH || kind == EFFECT_MODEL;
    if (has_host && !rejudge_read_host(&url.host, record))
        return ruling_set(why, "built-in", "that is no host");
    if (!has_host && kind != EFFECT_MCP && kind != EFFECT_NONE && !path)
        return ruling_set(why, "built-in", "the path is not in the log");
    return rejudge_effect(policy, &effect, why) && (!opened || policy_permits_sandbox(policy, TIER_DIRECT, why));
}

/* The log has U+FFFD for the bytes of a name that are not UTF-8, so a pattern may match one and not the other. */
static bool has_inexact_path(const cJSON *effect)
{
    return strstr(json_text(effect, "path"), "\xef\xbf\xbd") != NULL;
}

/* A remote server's pin is also refused for its address, which the log does not have. */
static bool rests_on_address(const cJSON *effect, enum rule rule)
{
    return json_is(effect, "kind", "pin") &&
           (rule == RULE_NETWORK || rule == RULE_HOSTS_DENY || rule == RULE_HOSTS_ALLOW);
}

static bool is_reproducible(enum rule rule)
{
    static const enum rule reproducible[] = {RULE_PATHS_DENY,  RULE_PATHS_ALLOW, RULE_PATHS_READ_ONLY, RULE_HOSTS_DENY,
                                             RULE_HOSTS_ALLOW, RULE_NETWORK,     RULE_TOOLS_DENY,      RULE_TOOLS_ALLOW,
                                             RULE_MCP_ALLOW,   RULE_MODELS_ALLOW};
    for (size_t i = 0; i < COUNT_OF(reproducible); i++)
        if (rule == reproducible[i])
            return true;
    return false;
}

/* A hidden file that is also read-only may not even be read, and that refusal names the second rule. Which files were
 * hidden is not in the log, so such a read is judged as a write. */
static bool is_refused_by(const struct policy *policy, const cJSON *effect, const cJSON *ruling)
{
    struct ruling why = {0};
    enum effect_kind kind = effect_kind_named(json_text(effect, "kind"));
    bool reads = kind == EFFECT_READ || kind == EFFECT_LIST || kind == EFFECT_SEARCH;
    (void)rejudge_permits(policy, effect, reads ? EFFECT_WRITE : kind, &why);
    return json_is(ruling, "rule", why.rule) && string_equal(json_text(ruling, "layer"), why.layer);
}

/* The ruling must follow for one of the effects from `first` up to, and without, `end`. */
static bool check_refusal(const struct policy *policy, const cJSON *ruling, const cJSON *first, const cJSON *end,
                          int64_t *judged, struct error *err)
{
    const char *rule = json_text(ruling, "rule");
    if (!is_reproducible(rule_of_text(rule)))
        return true;
    bool unknown = false;
    for (const cJSON *effect = first; effect != end; effect = effect->next) {
        if (is_refused_by(policy, effect, ruling)) {
            ++*judged;
            return true;
        }
        unknown |= has_inexact_path(effect) || rests_on_address(effect, rule_of_text(rule));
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
    return rejudge_permits(policy, effect, effect_kind_named(json_text(effect, "kind")), &why) ||
           contradict_verdict(ruling, &why, err);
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
    struct ruled_effect each = logged_decision_first_effect(decision);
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
    for (; each.effect; each = logged_decision_next_effect(each))
        if (!check_effect(policy, decision, each, judged, err))
            return false;
    return true;
}
