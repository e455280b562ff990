/* A draft is the gate's view of one workspace: its layout, the rules for its paths, and the tree worker that does all
 * the reading and writing there. What a getter returns is lent. */
#pragma once

#include "core/base/map.h"
#include "core/decide/events.h"
#include "core/decide/policy/paths.h"
#include "core/gate/run_folders.h"
#include "core/gate/worker.h"
#include "core/proto/tree.h"

struct draft;
struct run;

/* State that other modules keep for each draft. Each sets its own members. Those that are plain data are freed with the
 * draft. */
struct draft_parts {
    struct map published; /* the digests of the files whose content the clients have */

    struct message configured; /* the worker's reply, which lists the jobs that dead runs have left */

    cJSON *steps;   /* see changes/undo_steps.h */
    bool restoring; /* an undo or a redo is under way */

    bool due;              /* the draft is to be offered for landing once the run is idle */
    struct action *review; /* the op on the draft that is under way, or NULL */
    /* Takes the worker's notices about what the draft holds. */
    bool (*hear)(struct run *run, const struct message *notice);
    struct run *run;
};

struct draft_setup {
    const struct policy *policy;
    struct view compiled_policy; /* the same, for the worker */
    struct view compiled_hide;
    const cJSON *settings; /* the part of the config that the worker may know */
    struct events *events;
};

/* Starts its worker. `folders` is lent. */
NEVER_NULL struct draft *draft_new(struct loop *loop, const struct run_folders *folders);

/* The next three are for start-up, and run the event loop while they wait. */

/* Finds the workspace around `folder`, which is NULL for the current one. First it completes or rolls back a landing
 * whose process died, since that may change the layout. */
MUST_USE bool draft_open(struct draft *draft, const char *folder, struct error *err);
/* Gives the worker the policy, and gets the path rules from it. Everything is lent. */
MUST_USE bool draft_configure(struct draft *draft, const struct draft_setup *setup, struct error *err);
/* Takes `query`, and waits for its reply. */
MUST_USE bool draft_await(struct draft *draft, struct message *reply, cJSON *query, struct view body,
                          struct error *err);
/* Sets `*draft` to NULL, and accepts NULL. No handler of an order is called. */
void draft_close(struct draft **draft);

/* The worker, and any later one, works in this draft; in `direct` mode only for as long as it holds work. A `live` one
 * reports each change. */
void draft_use(struct draft *draft, const char *id, bool direct, bool live);
/* From now on, a new worker is started from this folder, which is lent. */
void draft_use_helpers(struct draft *draft, const char *helpers);
/* Starts a new worker if the last one has died. Ask for it with each order, and do not keep it. */
NEVER_NULL struct worker *draft_worker(struct draft *draft);
/* The same for an order that only reads, and needs no earlier one. */
NEVER_NULL struct worker *draft_worker_for_reads(struct draft *draft);
/* A worker cannot open a git setting or a skill that the person created or replaced after it started. Once this order
 * is done, even by failing, draft_worker_for_reads gives a worker that can. */
NEVER_NULL struct order *draft_check_settings(struct draft *draft, const struct order_handlers *handlers,
                                              void *context);
/* Whether draft_open found a landing that has yet to be recorded. */
bool draft_is_unsettled(const struct draft *draft);
const struct layout *draft_layout(const struct draft *draft);
const struct path_rules *draft_rules(const struct draft *draft);
struct draft_parts *draft_parts(struct draft *draft);
/* Adds the branch or commit, as the worker last saw it, to an event of a kind that has it. */
void draft_describe_head(const struct draft *draft, cJSON *event);

/* Fills `place` from the worker's reply to a query that resolves `path`. A path that leaves the workspace gives
 * ROOT_OUTSIDE, which the judge then denies. */
MUST_USE bool draft_take_place(const struct draft *draft, struct place *place, const char *path,
                               const struct message *reply, const struct error *failure, struct error *err);
