/* The delivery of audit logs to one sink: what goes next, and when a failed attempt is made again. */
#pragma once

#include "core/gate/sinks/sinks_link.h"
#include "core/gate/state.h"

/* Its owner fills in the members up to `starting`, and `link` but for its `done` and `context`. */
struct outlet {
    struct run *run;
    struct sink_link link;
    char *name;
    char *folder;
    const char *required_by; /* a layer, or NULL */
    const char *host;        /* this machine's name, lent */
    bool starting;           /* it sends at once, and the person hears of no failure yet */
    bool flushing;           /* it retries once at most */

    struct spool own;
    struct spool earlier;
    struct strings waiting; /* the other runs that had a cursor when this one began */
    struct spool *sending;  /* NULL between attempts */
    struct spool_batch batch;
    struct watch *timer; /* an attempt's deadline, or the time for the next */

    int failures;          /* attempts in a row */
    int64_t not_before_ms; /* the collector's own wish */
    bool failing;          /* the latest attempt with this run's records did not succeed; `failure` says why */
    bool halted;           /* nothing more is sent in this run */
    bool warned;
    struct error failure;
};

/* Where the sink's cursors are. The caller frees it. */
NEVER_NULL char *outlet_folder(const struct run *run, const struct policy_sink *sink);
/* From now on it must not move. One that cannot work is halted; this fails only as sinks_open does. */
MUST_USE bool outlet_open(struct outlet *outlet, struct error *err);
/* The log has grown. */
void outlet_wake(struct outlet *outlet);
/* Ends `starting`, and tells the person if it is failing. */
void outlet_end_start(struct outlet *outlet);
/* The log is complete: sends what is left without waiting. `timer` is NULL once there is no more to do. */
void outlet_flush(struct outlet *outlet);
void outlet_close(struct outlet *outlet);
