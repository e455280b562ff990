/* The one way into the workspace. The tree worker proposes a set of changes, the gate judges its own copy as one
 * action, and only then does the worker land that set, whole or not at all. The gate records each file. */
#pragma once

#include "core/gate/changes/change_list.h"
#include "core/gate/run.h"

enum landing_kind {
    LANDING_EDIT,    /* a file tool's request */
    LANDING_COMMAND, /* what a command wrote on its overlay */
    LANDING_RESTORE, /* an undo or a redo */
    LANDING_PAST, /* nothing is proposed: it records what a command wrote directly, or an earlier run left unfinished */
};

struct landing {
    /* The owner sets this group, and the action's `origin` or `opener`. */
    enum landing_kind kind;
    /* Once, from the loop, unless it is NULL. Without a `failure`, all of `changes` landed, and there may be none. The
     * landing is freed when this returns. */
    void (*done)(struct landing *landing, const struct error *failure);
    void *context;

    struct action action;
    struct change_list changes;
    struct buf words; /* the worker's sentences for the model, or the output of `holdfast undo` */
    bool proposed;    /* the worker has reported the whole set */
    bool again;       /* nothing was done, because the worker had to wait for another instance; it may be tried again */

    struct order *proposal; /* the first order, which holds the set in the worker while it is open */
    struct order *order;    /* the one that lands or recovers */
    cJSON *description;     /* the `summary` and the `warning`, if it has them */
    bool denied;            /* one of the changes will be, so the clients get no content */
    enum mode mode;         /* under which it was last judged */
    bool waiting;           /* for another instance */
    bool unrecorded;        /* a recovery could not be recorded */
    bool landed;
    size_t recorded;
    struct watch *recording;
    struct error loss; /* its message is empty unless the worker died */
    bool recovering;
    bool syncing;
    bool finished;
};

/* Takes `order`, which has a type, and gives it to the tree worker. `landing` is copied. */
void landing_start(struct run *run, const struct landing *given, cJSON *order, struct view body);
