/* What a sandboxed program sent, and what it could not reach: reports from which the gate makes records, warnings for
 * the person and a note for the model. All are capped, so that a program that tries without end fills neither the log
 * nor the screen. */
#pragma once

#include "core/os/service.h"
#include "net/worker/sent_tally.h"

/* Fill in `task` and `facts`, and zero the rest. */
struct proxy_report {
    struct task *task; /* the order `proxy` */
    cJSON *facts;      /* that order's JSON, which this owns */
    struct strings sentences;
    struct strings attempts; /* the addresses that were tried directly */
    bool more_attempts;      /* than `attempts` holds */
    size_t repeats;          /* connections that were turned away without an action of their own */
    struct sent_tally sent;
};

/* A connection failed before any byte passed. `asked`: it got as far as an action, which may have asked. */
void proxy_report_failure(struct proxy_report *report, const struct host *host, const struct error *why, bool asked);
/* A connection ended without an action of its own. `rule` is why, for the log; it is NULL if the connection was
 * interrupted, or if its host has been refused already. */
void proxy_report_turned_away(struct proxy_report *report, const struct host *host, const struct error *why,
                              const char *rule);
/* A client's request could not be read, and so names no host. */
void proxy_report_unreadable(struct proxy_report *report);
/* The program tried to connect without the proxy. */
void proxy_report_attempt(struct proxy_report *report, const struct host *host);
/* Adds `bytes` to the tally, and gives the gate the whole list. */
void proxy_report_sent(struct proxy_report *report, const struct host *host, uint64_t bytes);
/* Tells how many connections went unlisted, and frees the members. */
void proxy_report_close(struct proxy_report *report);
