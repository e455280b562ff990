/* A landing applies a set of changes to the workspace. The tree worker proposes the set, and the gate judges its own
 * copy as one action. Only then does the worker apply the set, whole or not at all. The gate records each file. */
#pragma once

#include "core/gate/changes/change_list.h"
#include "core/gate/run.h"

enum landing_kind {
    LANDING_EDIT,    /* a file tool's request */
    LANDING_COMMAND, /* what a command wrote on its overlay */
    LANDING_DRAFT,   /* the person's op on the draft, which may be to land it */
    LANDING_RESTORE, /* an undo or a redo */
    LANDING_PAST, /* nothing is proposed: it records what a command wrote directly, or an earlier run left unfinished */
};

struct landing {
    /* The owner sets this group, and the action's `origin` or `opener`. */
    enum landing_kind kind;
    /* Called once, from the loop; may be NULL. Without a `failure`, all of `changes` were applied, though the list may
     * be empty. The landing is freed when this returns. */
    void (*done)(struct landing *landing, const struct error *failure);
    void *context;

    struct action action;
    struct change_list changes;
    struct buf words; /* the worker's sentences for the model, or the output of `holdfast undo` */
    bool proposed;    /* the worker has reported the whole set */
    bool again;       /* nothing was done, as the worker had to wait for another Holdfast; it may be retried */

    struct order *proposal; /* the first order, which holds the set in the worker while it is open */
    struct order *order;    /* the order that applies the set, or recovers from a failure */
    cJSON *description;     /* the `summary` and the `warning`, if it has them */
    bool denied;            /* one of the changes will be denied, so the clients get no content */
    enum mode mode;         /* under which it was last judged */
    bool waiting;           /* for another Holdfast in the same workspace */
    bool unrecorded;        /* a recovery could not be recorded */
    bool real;              /* some of the changes are for the real tree, and not for the draft */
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
/* Whether a job's changes that met this failure are tried again, now or by the next start, since nobody has decided
 * against them. */
bool landing_spares_job(const struct run *run, const struct error *failure);
/* Masks the member `git`, which quotes commit messages. Takes NULL. */
void landing_mask_git(struct run *run, cJSON *summary);
