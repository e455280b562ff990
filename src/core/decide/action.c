#include "core/decide/action.h"

#include "core/decide/action_events.h"
#include "core/decide/approvals.h"

#include <stdlib.h>

struct permit {
    const struct action *action;
};

struct actions {
    struct actions_setup setup;
    struct action *newest;
    int64_t action_count;
    int64_t request_count;
    bool ending;
    struct error want; /* its message is empty until there is one */
};

int64_t permit_action_number(const struct permit *permit)
{
    if (!permit)
        abort();
    return permit->action->number;
}

const struct effect *permit_effect(const struct permit *permit, enum effect_kind kind)
{
    if (!permit || permit->action->effects[0].kind != kind)
        abort();
    return &permit->action->effects[0];
}

/* The only place where a permit is made. It has two callers: a recorded "allow", and a recorded approval. */
static void action_perform(struct action *action)
{
    action->permit = memory_new(1, sizeof *action->permit);
    action->permit->action = action;
    action->ops->perform(action);
}

static struct facts actions_gather_facts(const struct actions *actions)
{
    struct facts facts = {0};
    actions->setup.gather_facts(actions->setup.run, &facts);
    return facts;
}

void action_add(struct action *action, struct effect effect)
{
    *ARRAY_PUSH(action->effects, action->count) = effect;
}

void action_submit(struct actions *actions, struct action *action)
{
    action->actions = actions;
    action->run = actions->setup.run;
    action->next = actions->newest;
    actions->newest = action;
    action->number = ++actions->action_count;
    if (action->opener)
        action->origin = action->opener->origin;
    if (action->ops->prepare)
        action->ops->prepare(action);
    else
        action_decide(action);
}

/* The strictest effect speaks for the action. A grant is offered only if it would cover all that asks. */
static struct judgement action_judge(struct action *action, struct rulings *rulings, const struct effect **decisive)
{
    const struct facts facts = actions_gather_facts(action->actions);
    struct judgement strictest = {0};
    bool grantable = true;
    for (size_t i = 0; i < action->count; i++) {
        struct judgement one = judge_effect(&facts, &action->effects[i], action->origin.who);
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

/* With nobody to answer, asking is refusing. `decisive` and `why` are the effect and the rule that made it ask. */
static void action_ask(struct action *action, const struct effect *decisive, const struct ruling *why)
{
    struct actions *actions = action->actions;
    struct events *events = actions->setup.events;
    struct approvers approvers = actions->setup.find_approvers(actions->setup.run);
    struct error err;
    action->request = ++actions->request_count;
    if (!approvals_record_request(events, action, why, &approvers, &err)) {
        action_finish(action, &err);
        return;
    }
    if (approvers.present || (approvers.for_pins && decisive->kind == EFFECT_PIN))
        return;
    approvals_explain_unattended(&err, action, decisive, why, actions->setup.grants, &approvers);
    actions_note_want(actions, &err);
    events_emit(events, approvals_answer_event(action, "no_approver", NULL), VIEW(""));
    action_finish(action, &err);
}

void action_decide(struct action *action)
{
    struct error err;
    const struct effect *decisive = NULL;
    CLEANUP(rulings_free) struct rulings rulings = {0};
    struct judgement judgement = action_judge(action, &rulings, &decisive);
    if (!decisive || (action->actions->ending && !(action->closing && judgement.verdict == VERDICT_ALLOW))) {
        error_format(&err, ERROR_INTERRUPTED, "%s", decisive ? "the run is ending" : "there is nothing to do");
        action_finish(action, &err);
        return;
    }
    if (!action_record_decision(action->actions->setup.events, action, &rulings, &judgement, &err)) {
        action_finish(action, &err);
        return;
    }
    switch (judgement.verdict) {
    case VERDICT_DENY:
        action_violate(action, decisive, &judgement.why);
        break;
    case VERDICT_ASK:
        action_ask(action, decisive, &judgement.why);
        break;
    case VERDICT_ALLOW:
        action_perform(action);
        break;
    }
}

void action_violate(struct action *action, const struct effect *effect, const struct ruling *why)
{
    struct error err;
    action_record_violation(action->actions->setup.events, action, effect, why, &err);
    action_finish(action, &err);
}

/* The mode may have become stricter meanwhile, and an approval never beats a denial. */
bool action_is_still_permitted(struct action *action)
{
    const struct facts facts = actions_gather_facts(action->actions);
    for (size_t i = 0; i < action->count; i++) {
        struct judgement now = judge_effect(&facts, &action->effects[i], action->origin.who);
        if (now.verdict == VERDICT_DENY) {
            action_violate(action, &action->effects[i], &now.why);
            return false;
        }
    }
    return true;
}

static void action_approve(struct action *action, const struct approver *approver, bool grant)
{
    const struct actions_setup *setup = &action->actions->setup;
    struct error err;
    if (!events_record(setup->events, approvals_answer_event(action, grant ? "grant" : "once", approver), &err)) {
        action_finish(action, &err);
        return;
    }
    if (!action_is_still_permitted(action))
        return;
    if (grant)
        grants_adopt(setup->grants, &action->offer);
    action->approved = true;
    action_perform(action);
}

static const char *action_forgone(const struct action *action)
{
    return action->ops->forgone ? action->ops->forgone : "nothing was done";
}

static void action_reject(struct action *action, const struct approver *approver, const char *note)
{
    struct events *events = action->actions->setup.events;
    struct error err;
    cJSON *event = approvals_answer_event(action, "reject", approver);
    if (*note)
        json_set_string(event, "note", note);
    error_format(&err, ERROR_REJECTED, "the person rejected this, so %s%s%s", action_forgone(action),
                 *note ? ". They said: " : "", note);
    events_count_denial(events);
    events_emit(events, event, VIEW(""));
    action_finish(action, &err);
}

void actions_answer(struct actions *actions, const struct approver *approver, const cJSON *op)
{
    int64_t request = json_integer(op, "request", 0);
    struct action *action = actions->newest;
    while (action && action->request != request)
        action = action->next;
    if (!action || request == 0 || !json_is(op, "hash", action->hash.hex))
        return;
    if (json_is(op, "answer", "once"))
        action_approve(action, approver, false);
    else if (json_is(op, "answer", "grant") && action->offer.count > 0)
        action_approve(action, approver, true);
    else if (json_is(op, "answer", "reject"))
        action_reject(action, approver, json_text(op, "note"));
}

void action_finish(struct action *action, const struct error *failure)
{
    struct action **link = &action->actions->newest;
    while (*link != action)
        link = &(*link)->next;
    *link = action->next;
    free(action->effects);
    free(action->permit);
    grants_free(&action->offer);
    action->effects = NULL;
    action->count = 0;
    action->permit = NULL;
    action->ops->finished(action, failure);
}

void action_stop(struct action *action)
{
    action->stopping = true;
    if (action->request) {
        struct error err;
        error_format(&err, ERROR_INTERRUPTED, "interrupted before it was approved; %s", action_forgone(action));
        events_emit(action->actions->setup.events, approvals_answer_event(action, "cancelled", NULL), VIEW(""));
        action_finish(action, &err);
    } else if (action->ops->stop) {
        action->ops->stop(action);
    }
}

static bool action_survives_interrupt(const struct action *action, int64_t agent)
{
    bool lasting = action->lasting || (action->opener && action->opener->lasting);
    return (lasting && !action->request) || (action->origin.agent && action->origin.agent != agent);
}

static void actions_stop(struct actions *actions, bool all, int64_t agent)
{
    /* Stopping one action can end others, so the search starts afresh each time. */
    for (struct action *action = actions->newest; action;) {
        if (action->stopping || (!all && action_survives_interrupt(action, agent))) {
            action = action->next;
            continue;
        }
        action_stop(action);
        action = actions->newest;
    }
}

void actions_interrupt(struct actions *actions, int64_t agent)
{
    actions_stop(actions, false, agent);
}

void actions_stop_all(struct actions *actions)
{
    actions_stop(actions, true, 0);
}

void actions_refuse_new(struct actions *actions)
{
    actions->ending = true;
}

struct actions *actions_new(const struct actions_setup *setup)
{
    struct actions *actions = memory_new(1, sizeof *actions);
    actions->setup = *setup;
    return actions;
}

void actions_free(struct actions *actions)
{
    free(actions);
}

struct action *actions_first(const struct actions *actions)
{
    return actions->newest;
}

struct judgement actions_foresee(const struct actions *actions, const struct effect *effect)
{
    const struct facts facts = actions_gather_facts(actions);
    return judge_effect(&facts, effect, BY_RUN);
}

void actions_note_want(struct actions *actions, const struct error *want)
{
    events_count_denial(actions->setup.events);
    if (!actions_want(actions))
        actions->want = *want;
}

const struct error *actions_want(const struct actions *actions)
{
    return actions->want.message[0] ? &actions->want : NULL;
}
