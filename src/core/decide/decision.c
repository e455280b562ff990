#include "core/decide/decision.h"

#include "core/decide/action_events.h"

#include <stdlib.h>

void decision_free(struct decision *decision)
{
    if (decision->hasher)
        hasher_finish(decision->hasher);
    grants_free(&decision->offer);
    free(decision->groups);
    buf_free(&decision->audited);
    buf_free(&decision->ruled.guarded);
    buf_free(&decision->ruled.others);
    buf_free(&decision->listed.guarded);
    buf_free(&decision->listed.others);
    *decision = (struct decision){0};
}

static bool decision_rulings_agree(const struct judgement *left, const struct judgement *right)
{
    return left->verdict == right->verdict && string_equal(left->why.rule, right->why.rule) &&
           string_equal(left->why.layer, right->why.layer);
}

/* Returns whether the ruling differs from that on the effect before. */
static bool decision_count_ruling(struct decision *decision, const struct judgement *judgement)
{
    size_t group = 0;
    while (group < decision->group_count && !decision_rulings_agree(&decision->groups[group].judgement, judgement))
        group++;
    if (group == decision->group_count)
        *ARRAY_PUSH(decision->groups, decision->group_count) = (struct ruling_group){.judgement = *judgement};
    decision->groups[group].effect_count++;
    bool differs = decision->judged == 0 || group != decision->last_group;
    decision->last_group = group;
    return differs;
}

static void decision_set_ruling(cJSON *object, const struct judgement *judgement)
{
    json_set_string(object, "verdict", verdict_names[judgement->verdict]);
    json_set_view(object, "rule", view_of(judgement->why.rule));
    json_set_string(object, "layer", judgement->why.layer);
}

/* The strictest effect speaks for the action. A grant is offered only if it would cover all that asks. */
static void decision_weigh(struct decision *decision, const struct effect *effect, const struct judgement *judgement)
{
    bool always_asks = judgement->verdict == VERDICT_ASK && !judgement->grantable;
    if (!decision->decisive || judgement->verdict < decision->strictest.verdict ||
        (always_asks && decision->strictest.grantable)) {
        decision->strictest = *judgement;
        decision->decisive = effect;
    }
    if (judgement->verdict == VERDICT_ASK && !decision->ungrantable)
        decision->ungrantable = always_asks || !grants_add_for(&decision->offer, effect);
}

/* Salted, so that the hash in the audit log confirms no guess at a command or a pattern. */
static void decision_hash_effect(struct decision *decision, const cJSON *described)
{
    if (!decision->hasher) {
        char salt[DIGEST_BYTES];
        random_fill(salt, sizeof salt);
        decision->hasher = hasher_new();
        hasher_add(decision->hasher, (struct view){salt, sizeof salt});
    }
    AUTO_BUF struct buf text = {0};
    json_write(&text, described);
    hasher_add(decision->hasher, buf_view(&text));
}

static void shown_effects_add(struct shown_effects *effects, const cJSON *effect)
{
    struct buf *list = json_get(effect, "guarded") ? &effects->guarded : &effects->others;
    if (list->len)
        buf_append_byte(list, ',');
    json_write(list, effect);
}

void shown_effects_set(cJSON *event, const struct shown_effects *effects)
{
    AUTO_BUF struct buf list = {0};
    buf_append_byte(&list, '[');
    buf_append(&list, buf_view(&effects->guarded));
    if (effects->guarded.len && effects->others.len)
        buf_append_byte(&list, ',');
    buf_append(&list, buf_view(&effects->others));
    buf_append_byte(&list, ']');
    json_set_raw(event, "effects", buf_view(&list));
}

void decision_advance(struct decision *decision, const struct action *action, const struct facts *facts,
                      const struct events *events)
{
    const struct effect *effect = &action->effects[decision->judged];
    struct judgement judgement = judge_effect(facts, effect, action->origin.who);
    if (judgement.verdict == VERDICT_ASK && judgement.grantable && action->covered &&
        grants_cover(action->covered, effect)) {
        judgement = (struct judgement){.verdict = VERDICT_ALLOW};
        ruling_give(&judgement.why, "person", RULE_COMMAND_GRANT, NULL);
    }
    decision_weigh(decision, effect, &judgement);

    AUTO_JSON cJSON *described = effect_describe(effect);
    decision_hash_effect(decision, described);
    AUTO_JSON cJSON *shown = json_copy(described);
    if (!action->ops->show || action->ops->show(action, decision->judged, shown)) {
        shown_effects_add(&decision->listed, shown);
        decision_set_ruling(shown, &judgement);
        shown_effects_add(&decision->ruled, shown);
    }
    /* In the audit log, an effect has a ruling of its own only where that changes. */
    if (decision_count_ruling(decision, &judgement))
        decision_set_ruling(described, &judgement);
    buf_append_byte(&decision->audited, decision->judged ? ',' : '[');
    events_project_effect(events, &decision->audited, described);
    decision->judged++;
}

/* No one effect decides an action that is allowed, so its `rule` names the rules of all. */
static void decision_describe(cJSON *event, const struct decision *decision)
{
    decision_set_ruling(event, &decision->strictest);
    AUTO_BUF struct buf rules = {0};
    const char *layer = decision->strictest.why.layer;
    cJSON *list = json_set(event, "rulings", json_new_array());
    for (size_t i = 0; i < decision->group_count; i++) {
        const struct judgement *judgement = &decision->groups[i].judgement;
        cJSON *item = json_set(list, NULL, json_new_object());
        decision_set_ruling(item, judgement);
        json_set_integer(item, "count", decision->groups[i].effect_count);
        buf_format(&rules, "%s%s", i > 0 ? "; " : "", judgement->why.rule);
        if (string_equal(layer, "built-in"))
            layer = judgement->why.layer;
    }
    if (decision->strictest.verdict == VERDICT_ALLOW) {
        json_set_view(event, "rule", buf_view(&rules));
        json_set_string(event, "layer", layer);
    }
}

bool decision_record(struct decision *decision, struct action *action, struct events *events, struct error *err)
{
    action->hash = hasher_finish(decision->hasher);
    decision->hasher = NULL;
    if (!decision->ungrantable) {
        action->offer = decision->offer;
        decision->offer = (struct grants){0};
    }
    cJSON *event = action_event(action, EVENT_DECISION);
    if (action->parent)
        json_set_integer(event, "parent", action->parent);
    json_set_string(event, "hash", action->hash.hex);
    decision_describe(event, decision);
    shown_effects_set(event, &decision->ruled);
    buf_append_byte(&decision->audited, ']');
    return events_record_decision(events, event, buf_view(&decision->audited), err);
}
