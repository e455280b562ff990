/* The source of the event stream. An event goes to the audit log first, and then to each subscriber in turn. */
#pragma once

#include "core/decide/audit/audit.h"
#include "core/decide/policy/policy.h"
#include "core/os/sync.h"
#include "core/proto/event.h"

struct events;

/* Where an event is meant to go. */
enum event_route {
    ROUTE_AUDITED = 1 << 0, /* it has just been added to the audit log */
    ROUTE_JOURNAL = 1 << 1,
    ROUTE_CLIENTS = 1 << 2,
};

/* It may add members, which later subscribers see. */
typedef void event_subscriber(void *context, cJSON *event, struct view body);

NEVER_NULL struct events *events_new(void);
void events_free(struct events *events);
/* `audit` is lent. Until this is called, nothing can be recorded. */
void events_set_log(struct events *events, struct audit *audit);
/* For the events on `route`, until the stream is freed. */
void events_subscribe(struct events *events, enum event_route route, event_subscriber *subscriber, void *context);

/* Takes `event`. For what comes before an effect: on failure nobody sees the event, and the effect must not happen. */
MUST_USE bool events_record(struct events *events, cJSON *event, struct error *err);
/* Appends what the audit log keeps of one effect of a `decision`. */
void events_project_effect(const struct events *events, struct buf *out, const cJSON *effect);
/* As events_record, but the audit log gets `audited`, a JSON list of those, in place of the event's own `effects`. */
MUST_USE bool events_record_decision(struct events *events, cJSON *event, struct view audited, struct error *err);
/* The same without waiting. `done` comes once, from the loop. It cannot be cancelled, so keep the action until then. */
void events_sync_then(struct events *events, struct loop *loop, sync_done *done, void *context);
/* Takes `event`. To the audit log alone, for what has happened and the clients are told in sum. */
void events_audit(struct events *events, cJSON *event);
/* Takes `event`. For what has already happened: the clients see it even if the audit log fails, and are told that. */
void events_emit(struct events *events, cJSON *event, struct view body);
/* Takes `event`. To the clients alone, for output beyond what the journal keeps. */
void events_show(struct events *events, cJSON *event, struct view body);

PRINTF_LIKE(3, 4) void events_notice(struct events *events, const char *level, const char *format, ...);
/* Tells the clients alone that a log cannot be written, and what follows from that. */
void events_warn_of_log(struct events *events, const struct error *failure, const char *consequence);
/* `action` may be 0. */
void events_error(struct events *events, int64_t action, const struct error *failure);
/* A new `policy_violation`, which counts as a denial. Add what it is about, then emit it. */
NEVER_NULL cJSON *events_violation(struct events *events, const char *kind, const struct ruling *why,
                                   const char *message);
/* Counts a denial that makes no violation, such as a rejection. */
void events_count_denial(struct events *events);
int64_t events_denials(const struct events *events);
