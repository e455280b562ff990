/* What a sandboxed program could not reach: `egress` events, notices for the person and a note for the model. All are
 * capped, so that a program that tries without end fills neither the log nor the screen. */
#pragma once

#include "core/gate/network/proxy.h"
#include "core/gate/network/sent_tally.h"

/* Fill in `run` and `setup`, and zero the rest. */
struct proxy_report {
    struct run *run;
    const struct proxy_setup *setup;
    struct strings sentences;
    size_t taken;            /* how many of those the model has been given while the program ran */
    struct strings attempts; /* the addresses that were tried directly */
    bool more_attempts;      /* than `attempts` holds */
    size_t repeats;          /* connections that were turned away without an action of their own */
    struct sent_tally sent;  /* over the connections that have ended */
};

/* A connection failed before any byte passed. `asked`: it got as far as an action, which may have asked. */
void proxy_report_failure(struct proxy_report *report, const struct host *host, const struct error *why, bool asked);
/* A connection ended without an action of its own. `rule` is why, for the log; it is NULL if the connection was
 * interrupted, or if its host has been refused already. */
void proxy_report_turned_away(struct proxy_report *report, const struct host *host, const struct error *why,
                              const char *rule);
/* A client's request could not be read, and so names no host. */
void proxy_report_unreadable(struct proxy_report *report);
void proxy_report_attempt(struct proxy_report *report, const struct host *host);
/* Appends the note. Only proxy_report_failure may follow. */
void proxy_report_close(struct proxy_report *report, struct buf *note);
void proxy_report_free(struct proxy_report *report);
