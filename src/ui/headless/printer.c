#include "ui/headless/printer.h"

#include "core/base/escape.h"
#include "core/base/utf8.h"
#include "ui/headless/progress.h"

static const char *const stream_names[] = {"stdout", "stderr"};

void printer_free(struct printer *printer)
{
    buf_free(&printer->out);
    buf_free(&printer->err);
    excerpt_free(&printer->narration);
    buf_free(&printer->complaint);
    for (size_t i = 0; i < COUNT_OF(printer->partial); i++)
        buf_free(&printer->partial[i]);
}

static void print_json(struct printer *printer, const cJSON *json)
{
    json_write(&printer->out, json);
    buf_append_byte(&printer->out, '\n');
}

/* Prints the first `length` bytes that `stream` holds, for the action and at the time of `cause`. */
static void print_piece(struct printer *printer, const cJSON *cause, size_t stream, size_t length)
{
    int64_t skipped = json_integer(cause, "skipped", 0);
    if (!length && !skipped)
        return;
    AUTO_JSON cJSON *event = event_new(EVENT_EXEC_OUTPUT);
    json_set_string(event, "ts", json_string(cause, "ts"));
    json_set_integer(event, "action", json_integer(cause, "action", 0));
    json_set_string(event, "stream", stream_names[stream]);
    json_set_view(event, "text", view_slice(buf_view(&printer->partial[stream]), 0, length));
    if (skipped)
        json_set_integer(event, "skipped", skipped);
    buf_consume(&printer->partial[stream], length);
    print_json(printer, event);
}

static void stream_event(struct printer *printer, enum event_kind kind, const struct message *message)
{
    if (kind == EVENT_EXEC_OUTPUT) {
        size_t stream = json_is(message->json, "stream", "stderr");
        buf_append(&printer->partial[stream], buf_view(&message->body));
        print_piece(printer, message->json, stream, utf8_complete(buf_view(&printer->partial[stream])));
        return;
    }
    for (size_t stream = 0; kind == EVENT_EXEC_END && stream < COUNT_OF(stream_names); stream++)
        print_piece(printer, message->json, stream, printer->partial[stream].len);
    print_json(printer, message->json);
}

static void text_event(struct printer *printer, enum event_kind kind, const struct message *message)
{
    if (printer->command == COMMAND_EXEC && kind == EVENT_EXEC_OUTPUT)
        buf_append(json_is(message->json, "stream", "stderr") ? &printer->err : &printer->out,
                   buf_view(&message->body));
    else
        progress_add(printer, kind, message->json);
}

static void printer_add_models(struct printer *printer, struct view text)
{
    utf8_escape(&printer->out, text, ESCAPE_TEXT);
    if (!text.len)
        progress_complain(printer, "", "The endpoint lists no model.");
    else if (!view_ends(text, "\n"))
        buf_append_byte(&printer->out, '\n');
}

void printer_add(struct printer *printer, const struct message *message)
{
    if (message_is(message, "model_list"))
        printer_add_models(printer, buf_view(&message->body));
    const struct event_descriptor *event = event_of(message->json);
    if (!event || (event->traits & EVENT_INTERNAL) || printer->ended)
        return;
    printer->ended = event->kind == EVENT_RESULT;
    if (event->kind == EVENT_APPROVAL_REQUEST)
        progress_complain(printer,
                          "waiting for an approver; in another terminal: ", json_text(message->json, "attach"));
    if (event->kind == EVENT_APPROVAL_REQUEST && printer->command == COMMAND_DRAFTS_LAND)
        progress_complain(printer, "warning: ", json_text(message->json, "warning"));
    if (printer->output == OUTPUT_TEXT) {
        text_event(printer, event->kind, message);
        return;
    }
    if (printer->output == OUTPUT_STREAM_JSON || printer->ended)
        stream_event(printer, event->kind, message);
    /* A warning may tell of something that was left out, and the result does not repeat it. */
    else if (event->kind == EVENT_NOTICE && json_is(message->json, "level", "warning"))
        progress_complain(printer, "warning: ", json_text(message->json, "message"));
    /* Whoever pipes the JSON to another program should still see why it failed. */
    if (printer->ended)
        progress_failure(printer, message->json);
}

void printer_finish(struct printer *printer)
{
    AUTO_MESSAGE struct message result = {.json = event_new(EVENT_RESULT)};
    json_set_bool(result.json, "ok", false);
    json_set_string(result.json, "stop_reason", "error");
    json_set_string(result.json, "output", "");
    struct error err;
    error_format(&err, ERROR_FAILED, "the gate ended without a result, so the audit log may be incomplete");
    message_set_error(json_set(result.json, "error", json_new_object()), &err);
    printer_add(printer, &result);
}
