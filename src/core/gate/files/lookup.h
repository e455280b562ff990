/* The path that every read for an agent takes: the tree worker finds the place, the read of that place is an action,
 * and the worker reads it with the action's permit. */
#pragma once

#include "core/gate/agent.h"
#include "core/gate/draft.h"

struct lookup;

/* Each function may be NULL. */
struct lookup_ops {
    const char *query;       /* finds the place */
    const char *order;       /* reads it */
    enum effect_kind effect; /* EFFECT_NONE stands for a list of a folder and a read of anything else */
    /* Takes the query's outcome in place of lookup_take_place and lookup_submit. */
    void (*found)(struct lookup *lookup, struct message *reply, const struct error *failure);
    /* Checks, masks or records the worker's answer, whose body and `fields` then go to the agent. */
    bool (*accept)(struct lookup *lookup, struct message *answer, struct error *err);
};

struct lookup {
    const struct lookup_ops *ops;
    struct request *request;
    struct run *run;
    char *path;       /* as it was asked for, or as the worker spelt it */
    cJSON *arguments; /* for the worker, with both the query and the order */
    struct place place;
    struct action action;
    struct order *order;
    struct message answer;
};

/* Takes `arguments`. The request gets its reply when the lookup ends. */
void lookup_start(struct request *request, const struct lookup_ops *ops, struct view path, cJSON *arguments);

/* These are for `found`. After a failure, the first has ended the lookup. */
MUST_USE bool lookup_take_place(struct lookup *lookup, const struct message *reply, const struct error *failure);
void lookup_submit(struct lookup *lookup);
/* Takes the answer's parts, for the reply, and passes them to `accept`. */
MUST_USE bool lookup_accept(struct lookup *lookup, struct message *answer, struct error *err);
/* Replies, and frees the lookup. */
void lookup_end(struct lookup *lookup, const struct error *failure);
/* Has the reply tell the agent that the model has seen the place, so that its folder's instructions are due. */
void lookup_note_seen(const struct lookup *lookup, cJSON *fields);
