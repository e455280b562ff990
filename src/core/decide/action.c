#include "core/decide/action.h"

#include "core/decide/action_events.h"
#include "core/decide/approvals.h"

#include <stdlib.h>

/* A slice takes a few milliseconds. */
enum { EFFECTS_IN_SLICE = 250 };

enum purpose { TO_DECIDE, TO_APPROVE, TO_GRANT };

/* The judging of an action: before its decision is recorded, and again after it has been approved. */
struct deliberation {
    enum purpose purpose;
    struct decision decision;
    enum mode mode; /* these two are the facts that the person can change between slices */
    int64_t revocations;
    struct watch *timer;
};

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

/* With nobody to answer, asking is refusing. */
static void action_ask(struct action *action, const struct decision *decision)
{
    struct actions *actions = action->actions;
    struct events *events = actions->setup.events;
    struct approvers approvers = actions->setup.find_approvers(actions->setup.run);
    struct error err;
    action->request = ++actions->request_count;
    if (!approvals_record_request(events, action, decision, &approvers, &err)) {
        action_finish(action, &err);
        return;
    }
    if (approvers.present || (approvers.for_pins && decision->decisive->kind == EFFECT_PIN))
        return;
    approvals_explain_unattended(&err, action, decision->decisive, &decision->strictest.why, actions->setup.grants,
                                 &approvers);
    actions_note_want(actions, &err);
    events_emit(events, approvals_answer_event(action, "no_approver", NULL), VIEW(""));
    action_finish(action, &err);
}

static void action_act_on_decision(struct action *action, struct decision *decision)
{
    struct error err;
    enum verdict verdict = decision->strictest.verdict;
    if (!decision->decisive || (action->actions->ending && !(action->closing && verdict == VERDICT_ALLOW))) {
        error_format(&err, ERROR_INTERRUPTED, "%s",
                     decision->decisive ? "the run is ending" : "there is nothing to do");
        action_finish(action, &err);
        return;
    }
    if (!decision_record(decision, action, action->actions->setup.events, &err)) {
        action_finish(action, &err);
        return;
    }
    switch (verdict) {
    case VERDICT_DENY:
        action_violate(action, decision->decisive, &decision->strictest.why);
        break;
    case VERDICT_ASK:
        action_ask(action, decision);
        break;
    case VERDICT_ALLOW:
        action_perform(action);
        break;
    }
}

/* The mode may have become stricter while it waited, and an approval never beats a denial. */
static void action_act_on_approval(struct action *action, const struct decision *now, bool grant)
{
    if (now->strictest.verdict == VERDICT_DENY) {
        action_violate(action, now->decisive, &now->strictest.why);
        return;
    }
    if (grant)
        grants_adopt(action->actions->setup.grants, &action->offer);
    action->approved = true;
    action_perform(action);
}

/* Judges the next few effects. If the facts have changed since the last slice, it begins again. */
static void action_judge_slice(void *context, int detail)
{
    (void)detail;
    struct action *action = context;
    const struct actions_setup *setup = &action->actions->setup;
    const struct facts facts = actions_gather_facts(action->actions);
    struct deliberation *deliberation = action->deliberation;
    if (facts.mode != deliberation->mode || facts.grants->removals != deliberation->revocations)
        decision_free(&deliberation->decision);
    deliberation->mode = facts.mode;
    deliberation->revocations = facts.grants->removals;
    for (size_t i = 0; i < EFFECTS_IN_SLICE && deliberation->decision.judged < action->count; i++)
        decision_advance(&deliberation->decision, action, &facts, setup->events);
    if (deliberation->decision.judged < action->count) {
        deliberation->timer = loop_timer(setup->loop, 0, action_judge_slice, action);
        return;
    }
    action->deliberation = NULL;
    if (deliberation->purpose == TO_DECIDE)
        action_act_on_decision(action, &deliberation->decision);
    else
        action_act_on_approval(action, &deliberation->decision, deliberation->purpose == TO_GRANT);
    decision_free(&deliberation->decision);
    free(deliberation);
}

static void action_deliberate(struct action *action, enum purpose purpose)
{
    action->deliberation = memory_new(1, sizeof *action->deliberation);
    action->deliberation->purpose = purpose;
    action_judge_slice(action, 0);
}

void action_decide(struct action *action)
{
    action_deliberate(action, TO_DECIDE);
}

void action_violate(struct action *action, const struct effect *effect, const struct ruling *why)
{
    struct error err;
    action_record_violation(action->actions->setup.events, action, effect, why, &err);
    action_finish(action, &err);
}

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

static void action_approve(struct action *action, const struct approver *approver, bool grant, bool unseen)
{
    struct error err;
    cJSON *event = approvals_answer_event(action, grant ? "grant" : "once", approver);
    if (unseen)
        json_set_bool(event, "unseen", true);
    if (events_record(action->actions->setup.events, event, &err))
        action_deliberate(action, grant ? TO_GRANT : TO_APPROVE);
    else
        action_finish(action, &err);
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
        action_approve(action, approver, false, json_true(op, "unseen"));
    else if (json_is(op, "answer", "grant") && action->offer.count > 0)
        action_approve(action, approver, true, false);
    else if (json_is(op, "answer", "reject"))
        action_reject(action, approver, json_text(op, "note"));
}

void action_finish(struct action *action, const struct error *failure)
{
    struct action **link = &action->actions->newest;
    while (*link != action)
        link = &(*link)->next;
    *link = action->next;
    if (action->deliberation) {
        watch_cancel(&action->deliberation->timer);
        decision_free(&action->deliberation->decision);
        free(action->deliberation);
        action->deliberation = NULL;
    }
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
    struct error err;
    if (action->deliberation) {
        error_format(&err, ERROR_INTERRUPTED, "interrupted before it was decided; %s", action_forgone(action));
        action_finish(action, &err);
    } else if (action->request) {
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
        if (action->stopping ||
            (all ? action->closing && !action->request : action_survives_interrupt(action, agent))) {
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
