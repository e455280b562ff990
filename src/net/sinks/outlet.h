/* The delivery of audit logs to one sink: what goes next, and when a failed attempt is made again. */
#pragma once

#include "core/decide/policy/sink.h"
#include "net/sinks/link.h"

/* What the outlets of a run share. All of it is lent. */
struct outlet_setup {
    struct loop *loop;
    struct http *http;
    const char *logs; /* the folder of audit logs */
    const char *run_id;
    const char *host; /* this machine's name */
    void (*tell)(void *context, bool warning, const char *message);
    void (*changed)(void *context); /* an attempt has ended, or there is nothing left to send */
    void *context;
};

/* Its owner fills in the members up to `starting`. */
struct outlet {
    const struct outlet_setup *setup;
    struct policy_sink sink;
    const char *folder; /* of its cursors, lent */
    bool starting;      /* the person hears of no failure yet */
    bool flushing;      /* it retries once at most */
    struct sink_link link;
    char *name;
    uint64_t socket_inode; /* when it was opened */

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
    bool caught_up;        /* it has sent, at some time, all of this run's log that there was */
    bool warned;
    struct error failure;
};

/* From now on it must not move. `secret` is its header's value, or NULL. With an `obstacle`, which may be NULL, or if
 * it cannot work, it is halted. */
void outlet_open(struct outlet *outlet, const char *secret, const struct error *obstacle);
/* The log has grown. */
void outlet_wake(struct outlet *outlet);
/* Ends `starting`, and tells the person if it is failing. */
void outlet_end_start(struct outlet *outlet);
/* The log is complete: sends what is left without waiting. `timer` is NULL once there is no more to do. */
void outlet_flush(struct outlet *outlet);
/* It is failing, and its Unix socket is newer than this process. Confinement grants a socket by its inode, so perhaps
 * only a new process can reach it. */
bool outlet_needs_new_process(const struct outlet *outlet);
void outlet_close(struct outlet *outlet);
