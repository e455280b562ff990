/* The source of the event stream: first the audit log, then the journal, then the clients. */
#pragma once

#include "core/gate/state.h"

#define EVENTS_MAX_CONTENT MIB(4)

/* Takes `event`. For what comes before an effect: on failure nobody sees the event, and the effect must not happen. */
MUST_USE bool events_record(struct gate *gate, cJSON *event, struct error *err);
/* The same, but only the audit log gets the event's own `effects`: all others get these, which it takes. */
MUST_USE bool events_record_abridged(struct gate *gate, cJSON *event, cJSON *effects, struct error *err);
/* Takes `event`. To the audit log alone, for what has happened and the clients are told in sum. */
void events_audit(struct gate *gate, cJSON *event);
/* Takes `event`. For what has already happened: the clients see it even if the audit log fails, and are told that. */
void events_emit(struct gate *gate, cJSON *event, struct view body);
/* Takes `event`. To the clients alone, for output beyond what the journal keeps. */
void events_show(struct gate *gate, cJSON *event, struct view body);

PRINTF_LIKE(3, 4) void events_notice(struct gate *gate, const char *level, const char *format, ...);
/* `action` may be 0. */
void events_error(struct gate *gate, int64_t action, const struct error *failure);
/* A new `policy_violation`, counted in the result. Add what it is about, then emit it. */
NEVER_NULL cJSON *events_violation(struct gate *gate, const char *kind, const struct ruling *why, const char *message);
/* Gives the clients a file's bytes, once, so that they can draw a diff. */
void events_content(struct gate *gate, const struct digest *digest, struct view bytes);
/* Adds the mode and the endpoint. */
void events_describe_settings(const struct gate *gate, cJSON *event);
