/* The private layers of one command: for each root, a folder in the run's scratch folder that takes its writes. What a
 * crash leaves goes with that folder, at the next start. */
#pragma once

#include "core/base/map.h"
#include "core/proto/sandbox.h"
#include "sandbox/launch/plan.h"

struct transaction {
    struct transaction **list;
    struct transaction *next;
    char *layers[WORKSPACE_MAX_ROOTS]; /* NULL for a root that lies within another */
    struct map masked;                 /* the absolute paths that the command could not see */
    int64_t began_ns;                  /* by the clock that stamps files; 0 if that may not be this machine's */
    int64_t began_steady_ms;
    bool abandoned; /* nothing will land from it */
};

/* Joins `*list`. */
struct transaction *transaction_begin(struct transaction **list, const struct sandbox_setup *setup, struct error *err);
/* Turns the plan's read-only roots into overlays, and remembers its masks. Call it just before the command starts. */
void transaction_plan(struct transaction *transaction, struct plan *plan, const struct layout *layout);
/* A file whose change time is below this was last changed before the command started. It is 0 where no time proves
 * that, because the files are stamped by another machine, or the clock was set back meanwhile. */
int64_t transaction_began_ns(const struct transaction *transaction);
/* NULL is ignored. */
void transaction_discard(struct transaction *transaction);
/* Removing a layer takes milliseconds at best, so it is done while the next sandbox starts, when nobody waits for it.
 */
void transaction_discard_abandoned(struct transaction **list);
void transaction_discard_all(struct transaction **list);

/* Makes the `value` of a STEP_OVERLAY over the folder `lower`. The caller frees and removes it, even on failure. */
MUST_USE bool transaction_make_layer(char **layer, const char *scratch, const char *lower, struct error *err);
