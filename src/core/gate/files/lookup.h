/* Performs a read for an agent, in three steps. The tree worker resolves the path to a place in the workspace. The gate
 * judges reading that place as an action. The worker then reads it under the action's permit. The agent's request is
 * passed to the worker as `arguments`. */
#pragma once

#include "core/gate/agent.h"
#include "core/gate/draft.h"

struct lookup;

struct lookup_kind {
    const char *request;
    const char *query;       /* the type of the query that resolves the path */
    const char *order;       /* the type of the order that reads it */
    enum effect_kind effect; /* EFFECT_NONE means EFFECT_LIST for a folder and EFFECT_READ for anything else */
    bool may_be_final;       /* the query's reply may be the answer, because no file of the workspace is to be read */
    bool needs_settings;     /* the answer depends on the person's git settings or skills */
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
