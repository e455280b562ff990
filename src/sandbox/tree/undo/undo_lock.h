/* Taking turns with other instances at a workspace's undo store, which is held for the length of a landing. Whoever
 * takes it first settles a landing whose process died, once the gate has recorded what became of that. */
#pragma once

#include "sandbox/tree/undo/undo.h"

/* Set the first group, and zero the rest. */
struct undo_lock {
    struct tree *tree;
    struct task *task; /* the person is told through it what it waits for */
    /* Once, perhaps from within undo_lock_take. `store` is open unless `failure` is set. */
    void (*locked)(void *context, const struct error *failure);
    void *context;
    bool recovers;   /* it looks for landing journals even if the store is settled, or cannot be opened */
    const char *own; /* unless NULL, the id of a record whose files the gate records from its own copy */
    bool impatient;  /* it fails rather than wait */

    struct undo_store store;
    bool waited;
    bool own_landed;
    bool held;
    bool headless;
    bool shown; /* the person has been told of the wait */
    int64_t began_ms;
    struct watch *retry;
    bool recording; /* it waits for the gate to put its reports on the disk */
    struct error failure;
    struct map journals; /* the tokens of the landing journals that it has reported */
    struct undo_log log;
};

void undo_lock_take(struct undo_lock *lock, const cJSON *order);
/* Acts on the gate's `synced`, and on its `stop`, which ends a wait. */
void undo_lock_hear(struct undo_lock *lock, const struct message *message);
/* Leaves it zeroed. `locked` is not called any more. */
void undo_lock_release(struct undo_lock *lock);
/* The fields of a reply that has the gate give its order again, since things may have changed during a wait. */
NEVER_NULL cJSON *undo_lock_ask_again(void);
