#include "core/gate/commands/output.h"

#include "core/base/utf8.h"
#include "core/gate/state.h"

/* The first part is shown as it comes. Of a flood, only the latest lines are, a few times a second. */
#define SHOWN_WHOLE KIB(256)
#define LATEST_BYTES KIB(4)
enum { LATEST_INTERVAL_MS = 250 };

static cJSON *output_event(const struct command_output *output, int stream)
{
    cJSON *event = event_new(EVENT_EXEC_OUTPUT);
    json_set_integer(event, "action", output->action);
    json_set_string(event, "stream", stream == 2 ? "stderr" : "stdout");
    return event;
}

static void send_latest(struct command_output *output)
{
    watch_cancel(&output->timer);
    if (output->latest.len == 0)
        return;
    cJSON *event = output_event(output, output->latest_stream);
    if (output->skipped)
        json_set_integer(event, "skipped", (int64_t)output->skipped);
    (output->context ? events_show : events_emit)(run_events(output->run), event, buf_view(&output->latest));
    buf_truncate(&output->latest, 0);
    output->skipped = 0;
}

static void on_interval(void *context, int detail)
{
    (void)detail;
    struct command_output *output = context;
    output->timer = NULL;
    send_latest(output);
}

static void hold_back(struct command_output *output, int stream, struct view bytes)
{
    buf_append(&output->latest, bytes);
    if (output->latest.len > LATEST_BYTES) {
        size_t excess = utf8_floor(buf_view(&output->latest), output->latest.len - LATEST_BYTES);
        buf_consume(&output->latest, excess);
        output->skipped += excess;
    }
    output->latest_stream = stream;
    if (!output->timer)
        output->timer = loop_timer(run_loop(output->run), LATEST_INTERVAL_MS, on_interval, output);
}

static void pass_on(struct command_output *output, int stream, struct view bytes)
{
    if (!bytes.len)
        return;
    bool flood = output->for_model.total >= SHOWN_WHOLE;
    excerpt_add(&output->for_model, bytes);
    if (output->copy)
        output->copy(output->context, bytes);
    if (!flood)
        events_emit(run_events(output->run), output_event(output, stream), bytes);
    else if (output->whole)
        events_show(run_events(output->run), output_event(output, stream), bytes);
    else
        hold_back(output, stream, bytes);
}

void output_add(struct command_output *output, int stream, struct view bytes)
{
    AUTO_BUF struct buf masked = {0};
    secrets_mask_piece(&masked, run_secrets(output->run), &output->held[stream == 2], bytes);
    pass_on(output, stream, buf_view(&masked));
}

void output_end(struct command_output *output)
{
    for (int i = 0; i < 2; i++) {
        AUTO_BUF struct buf masked = {0};
        secrets_mask(&masked, run_secrets(output->run), buf_view(&output->held[i]));
        buf_free(&output->held[i]);
        pass_on(output, i + 1, buf_view(&masked));
    }
    send_latest(output);
}

void output_free(struct command_output *output)
{
    watch_cancel(&output->timer);
    excerpt_free(&output->for_model);
    buf_free(&output->latest);
    buf_free(&output->held[0]);
    buf_free(&output->held[1]);
}
