#include "core/gate/action.h"

#include "core/gate/approvals.h"
#include "core/gate/events.h"
#include "core/gate/rulings.h"

#include <stdlib.h>

void action_add(struct action *action, struct effect effect)
{
    *ARRAY_PUSH(action->effects, action->count) = effect;
}

static void name_action(cJSON *event, const struct action *action)
{
    json_set_integer(event, "action", action->number);
    if (action->call) {
        json_set_integer(event, "call", action->call);
        json_set_string(event, "tool", action->tool);
    }
}

cJSON *action_event(const struct action *action, enum event_kind kind)
{
    cJSON *event = event_new(kind);
    name_action(event, action);
    return event;
}

static cJSON *describe_all(const struct action *action)
{
    cJSON *list = json_new_array();
    for (size_t i = 0; i < action->count; i++)
        json_set(list, NULL, effect_describe(&action->effects[i]));
    return list;
}

cJSON *action_describe_effects(const struct action *action)
{
    return action->ops->list ? action->ops->list(action) : describe_all(action);
}

/* Salted, so that the hash in the audit log confirms no guess at a command or a pattern. */
static struct digest hash_effects(const cJSON *effects)
{
    AUTO_BUF struct buf text = {0};
    random_fill(buf_reserve(&text, DIGEST_BYTES), DIGEST_BYTES);
    buf_commit(&text, DIGEST_BYTES);
    json_write(&text, effects);
    return digest_of(buf_view(&text));
}

/* The strictest effect speaks for the action. A grant is offered only if it would cover all that asks. */
static struct judgement decide(struct action *action, struct rulings *rulings, const struct effect **decisive)
{
    struct judgement strictest = {0};
    bool grantable = true;
    for (size_t i = 0; i < action->count; i++) {
        struct judgement one = judge_effect(action->gate, &action->effects[i], action->by_person);
        if (one.verdict == VERDICT_ASK && one.grantable && action->covered &&
            grants_cover(action->covered, &action->effects[i])) {
            one = (struct judgement){.verdict = VERDICT_ALLOW};
            ruling_set(&one.why, "person", "approved for this command");
        }
        rulings_add(rulings, &one);
        bool always_asks = one.verdict == VERDICT_ASK && !one.grantable;
        if (i == 0 || one.verdict < strictest.verdict || (always_asks && strictest.grantable)) {
            strictest = one;
            *decisive = &action->effects[i];
        }
        if (one.verdict == VERDICT_ASK)
            grantable = grantable && one.grantable && grants_add_for(&action->offer, &action->effects[i]);
    }
    if (!grantable)
        grants_free(&action->offer);
    return strictest;
}

static bool record_decision(struct action *action, const struct rulings *rulings, const struct judgement *strictest,
                            struct error *err)
{
    cJSON *event = action_event(action, EVENT_DECISION);
    if (action->parent)
        json_set_integer(event, "parent", action->parent);
    cJSON *all = json_set(event, "effects", describe_all(action));
    cJSON *shown = action_describe_effects(action);
    action->hash = hash_effects(all);
    json_set_string(event, "hash", action->hash.hex);
    rulings_describe(event, rulings, strictest);
    rulings_mark_changes(all, rulings);
    rulings_mark_each(shown, all, rulings);
    return events_record_abridged(action->gate, event, shown, err);
}

void action_violate(struct action *action, const struct effect *effect, const struct ruling *why)
{
    struct error err;
    judge_explain(&err, effect, why);
    cJSON *event = events_violation(action->gate, effect_kind_name(effect->kind), why, err.message);
    name_action(event, action);
    if (effect->place)
        json_set_view(event, "path", view_of(effect->place->name));
    else if (effect->url)
        json_set_string(event, "host", effect->url->host.name);
    else if (effect->kind != EFFECT_MCP)
        json_set_string(event, "command", effect->text);
    events_emit(action->gate, event, VIEW(""));
    action_finish(action, &err);
}

/* The mode may have become stricter meanwhile, and an approval never beats a denial. */
bool action_is_still_permitted(struct action *action)
{
    for (size_t i = 0; i < action->count; i++) {
        struct judgement now = judge_effect(action->gate, &action->effects[i], action->by_person);
        if (now.verdict == VERDICT_DENY) {
            action_violate(action, &action->effects[i], &now.why);
            return false;
        }
    }
    return true;
}

void action_submit(struct gate *gate, struct action *action)
{
    action->gate = gate;
    action->next = gate->actions;
    gate->actions = action;
    action->number = ++gate->action_count;
    int64_t call = action->opener ? action->opener->call : gate->call.number;
    action->call = action->by_person ? 0 : call;
    action->tool = string_copy(action->opener ? action->opener->tool : gate->call.tool);
    if (action->ops->prepare)
        action->ops->prepare(action);
    else
        action_decide(action);
}

void action_decide(struct action *action)
{
    struct gate *gate = action->gate;
    struct error err;
    const struct effect *decisive = NULL;
    CLEANUP(rulings_free) struct rulings rulings = {0};
    struct judgement judgement = decide(action, &rulings, &decisive);
    if (!decisive || (gate->stop_reason && !(action->parting && judgement.verdict == VERDICT_ALLOW))) {
        error_format(&err, ERROR_INTERRUPTED, "%s", decisive ? "the run is ending" : "there is nothing to do");
        action_finish(action, &err);
        return;
    }
    if (!record_decision(action, &rulings, &judgement, &err)) {
        action_finish(action, &err);
        return;
    }
    switch (judgement.verdict) {
    case VERDICT_DENY:
        action_violate(action, decisive, &judgement.why);
        break;
    case VERDICT_ASK:
        approvals_ask(action, decisive, &judgement.why);
        break;
    case VERDICT_ALLOW:
        action->ops->perform(action);
        break;
    }
}

void action_finish(struct action *action, const struct error *failure)
{
    struct action **link = &action->gate->actions;
    while (*link != action)
        link = &(*link)->next;
    *link = action->next;
    free(action->effects);
    free(action->tool);
    grants_free(&action->offer);
    action->effects = NULL;
    action->count = 0;
    action->tool = NULL;
    action->ops->finished(action, failure);
}

void action_stop(struct action *action)
{
    action->stopping = true;
    if (action->request)
        approvals_cancel(action);
    else if (action->ops->stop)
        action->ops->stop(action);
}

static bool is_spared(const struct action *action)
{
    bool lasting = action->lasting || (action->opener && action->opener->lasting);
    return lasting && !action->request && !action->gate->stop_reason;
}

void actions_stop(struct gate *gate)
{
    /* Stopping one action can end others, so the search starts afresh each time. */
    for (struct action *action = gate->actions; action;) {
        if (action->stopping || is_spared(action)) {
            action = action->next;
            continue;
        }
        action_stop(action);
        action = gate->actions;
    }
}
