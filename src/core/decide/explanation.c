#include "core/decide/explanation.h"

static cJSON *explanation_new(const struct judgement *judgement, const char *what)
{
    cJSON *json = json_new_object();
    json_set_string(json, "verdict", verdict_names[judgement->verdict]);
    json_set_view(json, "what", view_of(what));
    json_set_view(json, "rule", view_of(judgement->why.rule));
    json_set_string(json, "layer", judgement->why.layer);
    return json;
}

cJSON *explanation_of_effect(const struct facts *facts, const struct effect *effect)
{
    const struct judgement judgement = judge_effect(facts, effect, BY_RUN);
    AUTO_BUF struct buf what = {0};
    effect_phrase(&what, effect);
    return explanation_new(&judgement, buf_string(&what));
}

cJSON *explanation_of_tool(const struct policy *policy, const char *tool)
{
    struct judgement judgement = {.why = {.rule = "no rule forbids it", .layer = "built-in"}};
    judgement.verdict = policy_permits_tool(policy, tool, &judgement.why) ? VERDICT_ALLOW : VERDICT_DENY;
    AUTO_FREE char *what = string_format("the tool %s", tool);
    return explanation_new(&judgement, what);
}
