/* One round of all probes, in one real sandbox. A round frees itself just before it calls `done`. */
#pragma once

#include "sandbox/launch/supervisor.h"

struct probing;

/* Whether transactions work here, as the last round found. */
struct trial {
    const struct sandbox_setup *setup;
    bool works;
    struct error obstacle;
};

/* Joins `*list`. Follow it with probing_start or probing_fail. */
NEVER_NULL struct probing *probing_new(struct probing **list, struct loop *loop, probes_done *done, void *context);
/* Before probing_start: has the same sandbox try an overlay on each root. `trial` is lent, and filled before `done`. */
void probing_try_overlay(struct probing *probing, struct trial *trial);
/* Adds the arguments to `plan` and runs it. */
MUST_USE bool probing_start(struct probing *probing, struct supervisor *supervisor, struct plan *plan, int holder,
                            const char *scratch, struct error *err);
/* Reports `failure` from the loop, with no probe refused. */
void probing_fail(struct probing *probing, const struct error *failure);
/* Calls no `done`. Close the supervisor first. */
void probing_cancel_all(struct probing **list);
