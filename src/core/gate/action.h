/* The chokepoint. An action is a list of effects that stand or fall together, and every one takes this path:
 * decide, ask, record, perform, record. Whoever parses a request embeds an action, fills in the first group of
 * members, and changes nothing that the effects point to from then on. */
#pragma once

#include "core/gate/judge.h"

struct action_ops {
    /* Learns what the decision needs, then calls action_decide, at once or later. `stop` may come first. May be NULL.
     */
    void (*prepare)(struct action *action);
    /* A new list of the effects that clients are shown, where that is not all of them. May be NULL. */
    cJSON *(*list)(const struct action *action);
    /* Runs only once the action is allowed and recorded. It calls action_finish, at once or later. */
    void (*perform)(struct action *action);
    /* Cuts `perform` short; action_finish follows, at once or later. NULL if `perform` always finishes at once. */
    void (*stop)(struct action *action);
    /* Adds to an approval request what the effects do not say. May be NULL. */
    void (*describe)(struct action *action, cJSON *request);
    /* Once, whether it was refused, failed or done (`failure` is NULL). The owner may free the action here. */
    void (*finished)(struct action *action, const struct error *failure);
    /* What it means that it was rejected or cancelled. NULL stands for "nothing was done". */
    const char *forgone;
};

struct action {
    const struct action_ops *ops;
    void *owner;
    struct effect *effects; /* added with action_add; freed by action_finish */
    size_t count;
    int64_t parent;
    int64_t step; /* whose work it is: the turn or the command of the person's that undo takes it back with; else 0 */
    bool by_person;
    bool lasting;                 /* an interrupt stops neither it nor what it opens; may be set at any time */
    bool parting;                 /* it may begin while the run ends, if nobody need be asked; it keeps a time limit */
    const struct action *opener;  /* if not NULL, the running action whose tool call this one belongs to */
    const struct grants *covered; /* if not NULL, what the person has allowed the opener alone */

    struct gate *gate;
    struct action *next;
    int64_t number;
    int64_t call;
    char *tool;
    struct digest hash;
    int64_t request;     /* the approval request that it waits for, or 0 */
    struct grants offer; /* what the answer `grant` would add */
    bool approved;       /* a person said yes to this very action */
    bool stopping;
};

void action_add(struct action *action, struct effect effect);
/* `finished` may have run by the time that this returns. */
void action_submit(struct gate *gate, struct action *action);
void action_decide(struct action *action);
void action_finish(struct action *action, const struct error *failure);
/* For an action that has waited since it was decided. If it would be denied now, records that and finishes. */
MUST_USE bool action_is_still_permitted(struct action *action);
/* Records a refusal by policy that showed only while `effect` was being performed, and finishes. */
void action_violate(struct action *action, const struct effect *effect, const struct ruling *why);
/* Cancels its request, or cuts it short. It may have finished by the time that this returns. */
void action_stop(struct action *action);
/* Cancels every request and stops every action, but for lasting ones while the run goes on. */
void actions_stop(struct gate *gate);
/* A new event that names the action and its tool call. */
NEVER_NULL cJSON *action_event(const struct action *action, enum event_kind kind);
/* A new list of its effects, as clients are shown them. */
NEVER_NULL cJSON *action_describe_effects(const struct action *action);
