/* What becomes of the changes that a command made on its overlay: they go to the landing as one child action, or are
 * thrown away. */
#pragma once

#include "core/gate/run.h"

/* Set the first group, and zero the rest. */
struct settlement {
    struct action *command;
    bool direct;      /* it had no overlay, so its changes are only recorded */
    bool lasting;     /* it is a job or a server, and so belongs to no step */
    bool killed;      /* its processes may still be writing, so nothing may land */
    bool planning;    /* it began in plan mode */
    bool interrupted; /* as against failed or timed out; its changes are then not even gathered */
    struct buf sent;  /* the hosts to which it sent something, in words; the owner frees it */
    void (*settled)(void *context);
    void *context;

    int hangup;           /* while the worker harvests: a pipe whose closing makes it give up */
    struct error refusal; /* why its changes did not land; the message is empty if they did, or were not meant to */
    struct buf words;     /* for the model: what landed, or was left out */
    bool discarded;       /* it made changes, and none of them landed */
};

/* Calls `settled` once, perhaps before it returns. */
void transaction_settle(struct settlement *settlement);
