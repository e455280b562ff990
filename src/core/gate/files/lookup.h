/* The path that every read for an agent takes: the tree worker finds the place, the read of that place is an action,
 * and the worker reads it with the action's permit. The request goes to the worker as `arguments`. */
#pragma once

#include "core/gate/agent.h"
#include "core/gate/draft.h"

struct lookup;

struct lookup_kind {
    const char *request;
    const char *query;       /* finds the place */
    const char *order;       /* reads it */
    enum effect_kind effect; /* EFFECT_NONE stands for a list of a folder and a read of anything else */
    bool may_be_final;       /* the query's reply may be the answer, because no file of the workspace is to be read */
    /* Checks, masks or records `answer`, whose body and `fields` then go to the agent. May be NULL. */
    bool (*accept)(struct lookup *lookup, struct error *err);
    /* Refuses the place before it becomes an action. May be NULL. */
    bool (*admit)(struct lookup *lookup, struct error *err);
    const char *instruction; /* the kind of `instructions` event that it is recorded as, or NULL */
};

struct lookup {
    const struct lookup_kind *kind;
    struct request *request;
    struct run *run;
    char *path; /* as it was asked for, or as the worker spelt it */
    struct place place;
    struct action action;
    struct order *order;
    struct message answer;
};

/* The request gets its reply when the lookup ends. */
void lookup_start(struct request *request, const struct lookup_kind *kind, struct view path);
