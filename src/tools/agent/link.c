#include "tools/agent/link.h"

#include "core/os/clock.h"

#include <stdarg.h>
#include <stdio.h>

static void link_transmit(struct link *link, const cJSON *json, struct view body)
{
    if (!link->closed && !channel_send(link->channel, json, body))
        link->closed = true;
}

static void flush_prose(struct link *link)
{
    if (!link->prose.len)
        return;
    AUTO_JSON cJSON *event = event_new(link->prose_kind);
    json_set_view(event, "text", buf_view(&link->prose));
    buf_free(&link->prose);
    link_transmit(link, event, VIEW(""));
}

void link_send(struct link *link, const cJSON *json, struct view body)
{
    flush_prose(link);
    link_transmit(link, json, body);
}

void link_show(struct link *link, enum event_kind kind, struct view text)
{
    if (kind != link->prose_kind)
        flush_prose(link);
    link->prose_kind = kind;
    buf_append(&link->prose, text);
}

PRINTF_LIKE(3, 0) static void link_notice(struct link *link, const char *level, const char *format, va_list arguments)
{
    char text[2048];
    int length = vsnprintf(text, sizeof text, format, arguments);
    AUTO_JSON cJSON *notice = event_new(EVENT_NOTICE);
    json_set_string(notice, "level", level);
    json_set_view(notice, "message", view_of(length < 0 ? format : text));
    link_send(link, notice, VIEW(""));
}

void link_warn(struct link *link, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    link_notice(link, "warning", format, arguments);
    va_end(arguments);
}

void link_inform(struct link *link, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    link_notice(link, "info", format, arguments);
    va_end(arguments);
}

/* Takes note of the messages that may come at any time. */
static bool link_receive(struct link *link, struct message *message, int timeout_ms)
{
    flush_prose(link);
    enum arrival arrival = channel_receive(link->channel, message, timeout_ms);
    link->closed |= arrival == ARRIVAL_CLOSED;
    if (arrival != ARRIVAL_MESSAGE)
        return false;
    link->interrupted |= message_is(message, "interrupt");
    if (message_is(message, "job_ended"))
        jobs_note_ending(&link->jobs, message);
    if (message_is(message, "stale"))
        buf_format(&link->news, "\n\n[Holdfast: %s]", buf_string(&message->body));
    if (json_string(message->json, "mode"))
        string_replace(&link->mode, json_string(message->json, "mode"));
    if (message_is(message, "reply")) {
        link->queued = json_true(message->json, "queued");
        if (json_true(message->json, "ok"))
            json_strings(&link->touched, message->json, "paths");
        if (json_get(message->json, "job")) {
            jobs_complete_reply(&link->jobs, message);
            link->polling |= json_true(message->json, "running");
        }
    }
    if (json_get(message->json, "context_window") || message_is(message, "configure"))
        link->context_window = json_integer(message->json, "context_window", 0);
    if (message_is(message, "configure")) {
        json_free_variable(&link->settings);
        link->settings = json_copy(message->json);
    }
    return true;
}

bool link_await_turn(struct link *link, struct message *turn)
{
    while (!link->closed) {
        if (link_receive(link, turn, -1) &&
            (message_is(turn, "turn") || message_is(turn, "rewind") || message_is(turn, "recall") ||
             message_is(turn, "forget") || message_is(turn, "attempt"))) {
            link->interrupted = false;
            link->queued = false;
            return true;
        }
    }
    return false;
}

bool link_await_reply(struct link *link, struct message *reply, chunk_handler *on_chunk, void *context,
                      struct error *err)
{
    while (!link->closed) {
        if (!link_receive(link, reply, -1) || json_integer(reply->json, "request", link->request) != link->request)
            continue;
        if (message_is(reply, "reply"))
            return json_true(reply->json, "ok") || message_get_error(reply->json, err);
        if (on_chunk && message_is(reply, "chunk"))
            on_chunk(context, reply);
    }
    return error_set(err, ERROR_INTERRUPTED, "the run has ended");
}

void link_ask(struct link *link, const cJSON *request, struct view body)
{
    AUTO_JSON cJSON *numbered = json_copy(request);
    json_set_integer(numbered, "request", ++link->request);
    link_send(link, numbered, body);
}

bool link_request(void *link, struct message *reply, const cJSON *request, struct view body, struct error *err)
{
    link_ask(link, request, body);
    return link_await_reply(link, reply, NULL, NULL, err);
}

bool link_may_continue(const struct link *link, struct error *err)
{
    return !(link->interrupted || link->closed) || error_set(err, ERROR_INTERRUPTED, "the turn was interrupted");
}

bool link_pause(struct link *link, int64_t duration_ms, struct error *err)
{
    AUTO_MESSAGE struct message message = {0};
    int64_t deadline = clock_steady_ms() + duration_ms;
    for (int64_t left = duration_ms; left > 0 && link_may_continue(link, NULL); left = deadline - clock_steady_ms())
        link_receive(link, &message, (int)left);
    return link_may_continue(link, err);
}
