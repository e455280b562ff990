/* An action is a piece of work that must be judged: a read, a write, a command, an HTTP request. It is a list of
 * effects that are allowed or refused together. Every action takes the same path: the judge decides, the decision is
 * recorded, the person is asked if that is needed, the answer is recorded, the action is performed, and the outcome is
 * recorded.
 *
 * The module that parses a request is the action's owner. It embeds a struct action in its own state, fills in the
 * first group of members, and calls action_submit. From then on it must not change what the effects point to.
 *
 * Ownership, here and in core/gate: a function that "takes" an argument frees it. What is "lent" stays the lender's,
 * and must outlive its use. */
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
    /* Gathers what the judge needs to know, then calls action_decide, at once or later. `stop` may be called meanwhile.
     * May be NULL. */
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
    /* Called exactly once, whether the action was refused, failed or succeeded. On success `failure` is NULL. The owner
     * may free the action here. */
    void (*finished)(struct action *action, const struct error *failure);
    /* Ends the message about a rejection or a cancellation, as in "no file was changed". NULL gives "nothing was
     * done". */
    const char *forgone;
};

struct action {
    const struct action_ops *ops;
    void *owner;
    struct origin origin;
    struct effect *effects; /* added with action_add; freed by action_finish */
    size_t count;
    int64_t parent;
    bool lasting; /* an interrupt stops neither it nor its child actions; may be set at any time */
    bool closing; /* it may begin or go on while the run is ending, if it needs no approval; it must end by itself */
    const struct action *opener;  /* the running parent action, whose origin this one inherits; or NULL */
    const struct grants *covered; /* grants that hold for the parent action only; or NULL */

    struct actions *actions;
    struct run *run; /* for the owner's use; opaque to this folder */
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
    bool for_pins;     /* somebody can answer requests to approve an MCP server's definition (its pin) */
    bool could_attach; /* with --wait-for-approver, a watcher could have answered */
    bool could_draft;  /* in draft mode, a change could have waited for somebody */
    const char *watch; /* if a watcher is to answer, the id of the run that it must attach to */
};

/* The client that answers an approval request. */
struct approver {
    const char *client;
    const struct identity *identity; /* of a client from outside the run; else NULL */
};

/* What actions depend on. Everything is lent until actions_free. */
struct actions_setup {
    struct run *run;
    struct loop *loop;
    struct events *events;
    struct grants *grants; /* the answer `grant` adds to them */
    void (*gather_facts)(const struct run *run, struct facts *facts);
    struct approvers (*find_approvers)(const struct run *run);
};

NEVER_NULL struct actions *actions_new(const struct actions_setup *setup);
/* Call it only when no action is under way. */
void actions_free(struct actions *actions);
/* The newest action that is under way, or NULL. `next` leads to the others. */
struct action *actions_first(const struct actions *actions);
/* What the judge would say now. It records nothing and permits nothing. */
struct judgement actions_foresee(const struct actions *actions, const struct effect *effect);
/* Acts on a client's `answer` op. One for a request that no longer waits, or with another hash, does nothing. */
void actions_answer(struct actions *actions, const struct approver *approver, const cJSON *op);
/* Stops this agent's actions and those that belong to no agent. A `lasting` action is spared, unless it is waiting for
 * approval. */
void actions_interrupt(struct actions *actions, int64_t agent);
/* From now on, only a `closing` action may begin. */
void actions_refuse_new(struct actions *actions);
/* Cancels every request, and stops every action but a `closing` one. */
void actions_stop_all(struct actions *actions);
/* Notes that something was refused because there was no approver or no sandbox. A headless run ends with the first such
 * refusal. */
void actions_note_want(struct actions *actions, const struct error *want);
/* That first refusal, or NULL. */
const struct error *actions_want(const struct actions *actions);

void action_add(struct action *action, struct effect effect);
/* Starts the action on its path. `finished` may have been called by the time that this returns. */
void action_submit(struct actions *actions, struct action *action);
/* A large action is judged in slices on the loop, so the outcome may come later. */
void action_decide(struct action *action);
void action_finish(struct action *action, const struct error *failure);
/* Judges again an action that has waited since its decision. If it would now be denied, this records the denial,
 * finishes the action, and returns false. */
MUST_USE bool action_is_still_permitted(struct action *action);
/* Records a refusal by policy that showed only while `effect` was being performed, and finishes. */
void action_violate(struct action *action, const struct effect *effect, const struct ruling *why);
/* Cancels the action's approval request, or stops it while it is performed. It may have finished by the time that this
 * returns. */
void action_stop(struct action *action);
