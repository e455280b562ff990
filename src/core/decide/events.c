#include "core/decide/events.h"

#include "core/os/clock.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct subscription {
    enum event_route route;
    event_subscriber *subscriber;
    void *context;
};

struct events {
    struct audit *audit;
    bool audit_failing;
    struct subscription *subscriptions;
    size_t subscription_count;
    int64_t denials;
};

struct events *events_new(void)
{
    return memory_new(1, sizeof(struct events));
}

void events_free(struct events *events)
{
    free(events->subscriptions);
    free(events);
}

void events_set_log(struct events *events, struct audit *audit)
{
    events->audit = audit;
}

void events_subscribe(struct events *events, enum event_route route, event_subscriber *subscriber, void *context)
{
    *ARRAY_PUSH(events->subscriptions, events->subscription_count) = (struct subscription){route, subscriber, context};
}

static void events_distribute(const struct events *events, enum event_route route, cJSON *event, struct view body)
{
    for (size_t i = 0; i < events->subscription_count; i++)
        if (events->subscriptions[i].route == route)
            events->subscriptions[i].subscriber(events->subscriptions[i].context, event, body);
}

static void events_stamp(cJSON *event)
{
    json_set_string(event, "ts", clock_timestamp(clock_wall_ms()).text);
}

/* Stamps the event, and adds it to the audit log if it is of a kind that the log keeps. */
static bool events_log(struct events *events, cJSON *event, struct view effects, struct error *err)
{
    events_stamp(event);
    if (!event_of(event)->audited)
        return true;
    if (!events->audit || audit_is_finished(events->audit))
        return error_set(err, ERROR_FAILED, "the audit log is not open");
    bool was_failing = events->audit_failing;
    events->audit_failing = !audit_record(events->audit, event, effects, err);
    if (events->audit_failing) {
        if (!was_failing)
            events_warn_of_log(events, err, "Every action is refused until the audit log can be written.");
        return false;
    }
    json_set_string(event, "audit_head", audit_head(events->audit)->hex);
    events_distribute(events, ROUTE_AUDITED, event, VIEW(""));
    return true;
}

static void events_publish(const struct events *events, cJSON *event, struct view body)
{
    events_distribute(events, ROUTE_JOURNAL, event, body);
    events_distribute(events, ROUTE_CLIENTS, event, body);
}

void events_project_effect(const struct events *events, struct buf *out, const cJSON *effect)
{
    if (events->audit)
        audit_project_effect(events->audit, out, effect);
}

bool events_record_decision(struct events *events, cJSON *event, struct view audited, struct error *err)
{
    AUTO_JSON cJSON *owned = event;
    if (!events_log(events, owned, audited, err))
        return error_prefix(err, "refused, because it could not be recorded");
    events_publish(events, owned, VIEW(""));
    return true;
}

bool events_record(struct events *events, cJSON *event, struct error *err)
{
    return events_record_decision(events, event, VIEW(""), err);
}

void events_sync_then(struct events *events, struct loop *loop, sync_done *done, void *context)
{
    struct strings paths = {0};
    audit_list_files(&paths, events->audit);
    sync_start(loop, &paths, done, context);
}

void events_audit(struct events *events, cJSON *event)
{
    AUTO_JSON cJSON *owned = event;
    struct error err;
    events_log(events, owned, VIEW(""), &err);
}

void events_emit(struct events *events, cJSON *event, struct view body)
{
    AUTO_JSON cJSON *owned = event;
    struct error err;
    events_log(events, owned, VIEW(""), &err);
    events_publish(events, owned, body);
}

void events_show(struct events *events, cJSON *event, struct view body)
{
    AUTO_JSON cJSON *owned = event;
    events_stamp(owned);
    events_distribute(events, ROUTE_CLIENTS, owned, body);
}

static cJSON *events_new_notice(const char *level, const char *message)
{
    cJSON *event = event_new(EVENT_NOTICE);
    json_set_string(event, "level", level);
    json_set_view(event, "message", view_of(message));
    return event;
}

void events_notice(struct events *events, const char *level, const char *format, ...)
{
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    events_emit(events, events_new_notice(level, message), VIEW(""));
}

void events_warn_of_log(struct events *events, const struct error *failure, const char *consequence)
{
    AUTO_FREE char *message = string_format("%s. %s", failure->message, consequence);
    events_show(events, events_new_notice("warning", message), VIEW(""));
}

void events_error(struct events *events, int64_t action, const struct error *failure)
{
    cJSON *event = event_new(EVENT_ERROR);
    message_set_error(event, failure);
    if (action)
        json_set_integer(event, "action", action);
    events_emit(events, event, VIEW(""));
}

cJSON *events_violation(struct events *events, const char *kind, const struct ruling *why, const char *message)
{
    events_count_denial(events);
    cJSON *event = event_new(EVENT_POLICY_VIOLATION);
    json_set_string(event, "kind", kind);
    json_set_view(event, "rule", view_of(why->rule));
    json_set_string(event, "layer", why->layer);
    json_set_view(event, "message", view_of(message));
    return event;
}

void events_count_denial(struct events *events)
{
    events->denials++;
}

int64_t events_denials(const struct events *events)
{
    return events->denials;
}
