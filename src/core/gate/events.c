#include "core/gate/events.h"

#include "core/gate/person/head.h"
#include "core/gate/sinks/sinks.h"
#include "core/gate/watch/watchers.h"
#include "core/os/clock.h"

#include <stdarg.h>
#include <stdio.h>

static void stamp(cJSON *event)
{
    json_set_string(event, "ts", clock_timestamp(clock_wall_ms()).text);
}

/* Straight to the clients, since the files that would record this warning are what failed. */
static void warn_once(struct gate *gate, bool *warned, const char *consequence, const struct error *failure)
{
    if (*warned)
        return;
    *warned = true;
    AUTO_FREE char *message = string_format("%s. %s", failure->message, consequence);
    cJSON *event = event_new(EVENT_NOTICE);
    json_set_string(event, "level", "warning");
    json_set_string(event, "message", message);
    events_show(gate, event, VIEW(""));
}

static bool audit_event(struct gate *gate, cJSON *event, struct error *err)
{
    if (!event_of(event)->audited)
        return true;
    if (!gate->audit || audit_is_finished(gate->audit))
        return error_set(err, ERROR_FAILED, "the audit log is not open");
    if (!audit_record(gate->audit, event, err)) {
        warn_once(gate, &gate->audit_failing, "Every action is refused until the audit log can be written.", err);
        return false;
    }
    gate->audit_failing = false;
    sinks_wake(gate);
    json_set_string(event, "audit_head", audit_head(gate->audit)->hex);
    return true;
}

static void distribute(struct gate *gate, cJSON *event, struct view body)
{
    struct error err;
    head_describe(gate, event);
    if (gate->journal && !journal_append(gate->journal, event, body, &err))
        warn_once(gate, &gate->journal_failing, "This part of the conversation is not being saved.", &err);
    watchers_wake(gate);
    if (event_of(event)->kind != EVENT_HISTORY)
        peer_send(&gate->ui, event, body);
}

bool events_record_abridged(struct gate *gate, cJSON *event, cJSON *effects, struct error *err)
{
    AUTO_JSON cJSON *owned = event;
    stamp(owned);
    bool recorded = audit_event(gate, owned, err);
    if (effects)
        json_set(owned, "effects", effects);
    if (!recorded)
        return error_prefix(err, "refused, because it could not be recorded");
    distribute(gate, owned, VIEW(""));
    return true;
}

bool events_record(struct gate *gate, cJSON *event, struct error *err)
{
    return events_record_abridged(gate, event, NULL, err);
}

void events_audit(struct gate *gate, cJSON *event)
{
    AUTO_JSON cJSON *owned = event;
    struct error err;
    stamp(owned);
    audit_event(gate, owned, &err);
}

void events_emit(struct gate *gate, cJSON *event, struct view body)
{
    AUTO_JSON cJSON *owned = event;
    struct error err;
    stamp(owned);
    audit_event(gate, owned, &err);
    distribute(gate, owned, body);
}

void events_show(struct gate *gate, cJSON *event, struct view body)
{
    AUTO_JSON cJSON *owned = event;
    stamp(owned);
    peer_send(&gate->ui, owned, body);
}

void events_notice(struct gate *gate, const char *level, const char *format, ...)
{
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    cJSON *event = event_new(EVENT_NOTICE);
    json_set_string(event, "level", level);
    json_set_view(event, "message", view_of(message));
    events_emit(gate, event, VIEW(""));
}

void events_error(struct gate *gate, int64_t action, const struct error *failure)
{
    cJSON *event = event_new(EVENT_ERROR);
    message_set_error(event, failure);
    if (action)
        json_set_integer(event, "action", action);
    events_emit(gate, event, VIEW(""));
}

cJSON *events_violation(struct gate *gate, const char *kind, const struct ruling *why, const char *message)
{
    gate->tally.denied++;
    cJSON *event = event_new(EVENT_POLICY_VIOLATION);
    json_set_string(event, "kind", kind);
    json_set_view(event, "rule", view_of(why->rule));
    json_set_string(event, "layer", why->layer);
    json_set_view(event, "message", view_of(message));
    return event;
}

void events_content(struct gate *gate, const struct digest *digest, struct view bytes)
{
    if (bytes.len > EVENTS_MAX_CONTENT || map_has(&gate->published, view_of(digest->hex)))
        return;
    *map_slot(&gate->published, view_of(digest->hex)) = gate;
    cJSON *event = event_new(EVENT_CONTENT);
    json_set_string(event, "sha256", digest->hex);
    AUTO_BUF struct buf masked = {0};
    secrets_mask(&masked, &gate->secrets, bytes);
    events_emit(gate, event, buf_view(&masked));
}

void events_describe_settings(const struct gate *gate, cJSON *event)
{
    json_set_string(event, "mode", mode_names[gate->mode]);
    if (!gate->endpoint.model)
        return;
    AUTO_BUF struct buf origin = {0};
    url_write_origin(&origin, &gate->endpoint.url);
    json_set_string(event, "provider", gate->endpoint.provider);
    json_set_string(event, "model", gate->endpoint.model);
    json_set_view(event, "origin", buf_view(&origin));
}
