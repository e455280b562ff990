/* The chokepoint. An action is a list of effects that stand or fall together, and every one takes this path:
 * decide, record, ask, record, perform, record. Whoever parses a request embeds an action, fills in the first group of
 * members, and changes nothing that the effects point to from then on. */
#pragma once

#include "core/decide/events.h"
#include "core/decide/judge.h"
#include "core/decide/permit.h"

struct action;
/* The actions of one run that are under way. */
struct actions;
struct deliberation;
struct identity;
struct run;

struct action_ops {
    /* Learns what the decision needs, then calls action_decide, at once or later. `stop` may come first. May be NULL.
     */
    void (*prepare)(struct action *action);
    /* Adjusts the description of the effect at `index` for clients, or returns false to leave it out. May be NULL. */
    bool (*show)(const struct action *action, size_t index, cJSON *effect);
    /* Runs only once the action is allowed and recorded, and has its permit. It calls action_finish, at once or later.
     */
    void (*perform)(struct action *action);
    /* Cuts `perform` short; action_finish follows, at once or later. NULL if `perform` cannot be cut short. */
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
    struct origin origin;
    struct effect *effects; /* added with action_add; freed by action_finish */
    size_t count;
    int64_t parent;
    bool lasting;                 /* an interrupt stops neither it nor what it opens; may be set at any time */
    bool closing;                 /* it may begin while the run ends, if nobody need be asked; it keeps a time limit */
    const struct action *opener;  /* if not NULL, the running action that this one belongs to and has its origin from */
    const struct grants *covered; /* if not NULL, what the person has allowed the opener alone */

    struct actions *actions;
    struct run *run; /* for its owner; nothing in this folder looks into it */
    struct action *next;
    int64_t number;
    struct deliberation *deliberation; /* set while its effects are being judged */
    struct digest hash;
    int64_t request;       /* the approval request that it waits for, or 0 */
    struct grants offer;   /* what the answer `grant` would add */
    struct permit *permit; /* NULL until it is allowed */
    bool approved;         /* a person said yes to this very action */
    bool stopping;
};

/* Who could answer an approval request now. */
struct approvers {
    bool present;      /* somebody can answer any request */
    bool for_pins;     /* somebody can answer those about an MCP server's pin */
    bool could_attach; /* with --wait-for-approver, a watcher could have answered */
    const char *watch; /* if a watcher is to answer, the id of the run that it must attach to */
};

/* Whoever answers. */
struct approver {
    const char *client;
    const struct identity *identity; /* of a client from outside the run; else NULL */
};

/* All of it is lent for as long as there are actions. */
struct actions_setup {
    struct run *run;
    struct loop *loop;
    struct events *events;
    struct grants *grants; /* the answer `grant` adds to them */
    void (*gather_facts)(const struct run *run, struct facts *facts);
    struct approvers (*find_approvers)(const struct run *run);
};

NEVER_NULL struct actions *actions_new(const struct actions_setup *setup);
/* Once none is under way. */
void actions_free(struct actions *actions);
/* The newest that is under way, or NULL. `next` leads to the others. */
struct action *actions_first(const struct actions *actions);
/* What the judge would say now. It records nothing and permits nothing. */
struct judgement actions_foresee(const struct actions *actions, const struct effect *effect);
/* Acts on a client's `answer` op. One for a request that no longer waits, or with another hash, does nothing. */
void actions_answer(struct actions *actions, const struct approver *approver, const cJSON *op);
/* Stops the actions of this agent and those of none, but for lasting ones that wait for no approval. */
void actions_interrupt(struct actions *actions, int64_t agent);
/* From now on, only a `closing` action may begin. */
void actions_refuse_new(struct actions *actions);
/* Cancels every request and stops every action. */
void actions_stop_all(struct actions *actions);
/* Notes a refusal for want of an approver or a sandbox. A headless run ends with the first. */
void actions_note_want(struct actions *actions, const struct error *want);
/* That first refusal, or NULL. */
const struct error *actions_want(const struct actions *actions);

void action_add(struct action *action, struct effect effect);
/* `finished` may have run by the time that this returns. */
void action_submit(struct actions *actions, struct action *action);
/* A large action is judged in slices on the loop, so the outcome may come later. */
void action_decide(struct action *action);
void action_finish(struct action *action, const struct error *failure);
/* For an action that has waited since it was decided. If it would be denied now, records that and finishes. */
MUST_USE bool action_is_still_permitted(struct action *action);
/* Records a refusal by policy that showed only while `effect` was being performed, and finishes. */
void action_violate(struct action *action, const struct effect *effect, const struct ruling *why);
/* Cancels its request, or cuts it short. It may have finished by the time that this returns. */
void action_stop(struct action *action);
