/* Publishes the run's events. Each goes to the audit log first, and then to each subscriber in turn. */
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

/* A subscriber may add members to the event, which later subscribers see. */
typedef void event_subscriber(void *context, cJSON *event, struct view body);

NEVER_NULL struct events *events_new(void);
void events_free(struct events *events);
/* `audit` is lent. Until this is called, nothing can be recorded. */
void events_set_log(struct events *events, struct audit *audit);
/* Calls `subscriber` for each event on `route`, until the stream is freed. */
void events_subscribe(struct events *events, enum event_route route, event_subscriber *subscriber, void *context);

/* Takes `event`, which announces an effect. If the audit log cannot record it, nobody sees the event, and the effect
 * must not happen. */
MUST_USE bool events_record(struct events *events, cJSON *event, struct error *err);
/* Appends what the audit log keeps of one effect of a `decision`. */
void events_project_effect(const struct events *events, struct buf *out, const cJSON *effect);
/* Like events_record, but the audit log gets `audited` in place of the event's own `effects`. `audited` is a JSON list
 * of what events_project_effect wrote. */
MUST_USE bool events_record_decision(struct events *events, cJSON *event, struct view audited, struct error *err);
/* Syncs the audit log to the disk without blocking. `done` is called once, from the loop. The sync cannot be cancelled,
 * so `context` must stay valid until then. */
void events_sync_then(struct events *events, struct loop *loop, sync_done *done, void *context);
/* Takes `event`, and writes it to the audit log only. This is for details of which the clients get just a summary. */
void events_audit(struct events *events, cJSON *event);
/* Takes `event`, which reports something that has already happened. The clients see it even if the audit log fails, and
 * are then told of that failure. */
void events_emit(struct events *events, cJSON *event, struct view body);
/* Takes `event`, and sends it to the clients only. This is for output beyond what the journal keeps. */
void events_show(struct events *events, cJSON *event, struct view body);

PRINTF_LIKE(3, 4) void events_notice(struct events *events, const char *level, const char *format, ...);
/* Tells the clients alone that a log cannot be written, and what follows from that. */
void events_warn_of_log(struct events *events, const struct error *failure, const char *consequence);
/* Emits an `error` event. `action` is the number of the action that failed, or 0. */
void events_error(struct events *events, int64_t action, const struct error *failure);
/* A new `policy_violation`, which counts as a denial. Add what it is about, then emit it. */
NEVER_NULL cJSON *events_violation(struct events *events, const char *kind, const struct ruling *why,
                                   const char *message);
/* Counts a denial that makes no violation, such as a rejection. */
void events_count_denial(struct events *events);
int64_t events_denials(const struct events *events);
