#include "core/gate/commands/output.h"

#include "core/base/utf8.h"
#include "core/os/file.h"

#include <errno.h>
#include <unistd.h>

/* The first part is shown as it comes. Of a flood, only the latest lines are, a few times a second. */
#define SHOWN_WHOLE KIB(256)
#define LATEST_BYTES KIB(4)
#define MAX_BACKLOG MIB(1)
enum { LATEST_INTERVAL_MS = 250, READ_BYTES = 65536, MAX_LAST_READS = 32 };

static cJSON *output_event(const struct command_output *output, bool errors)
{
    cJSON *event = event_new(EVENT_EXEC_OUTPUT);
    json_set_integer(event, "action", output->action);
    json_set_string(event, "stream", errors ? "stderr" : "stdout");
    return event;
}

static void output_send_latest(struct command_output *output)
{
    watch_cancel(&output->timer);
    if (output->latest.len == 0)
        return;
    cJSON *event = output_event(output, output->latest_is_errors);
    if (output->skipped)
        json_set_integer(event, "skipped", (int64_t)output->skipped);
    (output->context ? events_show : events_emit)(run_events(output->run), event, buf_view(&output->latest));
    buf_truncate(&output->latest, 0);
    output->skipped = 0;
}

static void output_on_interval(void *context, int detail)
{
    (void)detail;
    struct command_output *output = context;
    output->timer = NULL;
    output_send_latest(output);
}

static void output_hold_back(struct command_output *output, bool errors, struct view bytes)
{
    buf_append(&output->latest, bytes);
    if (output->latest.len > LATEST_BYTES) {
        size_t excess = utf8_floor(buf_view(&output->latest), output->latest.len - LATEST_BYTES);
        buf_consume(&output->latest, excess);
        output->skipped += excess;
    }
    output->latest_is_errors = errors;
    if (!output->timer)
        output->timer = loop_timer(run_loop(output->run), LATEST_INTERVAL_MS, output_on_interval, output);
}

static void output_pass_on(struct command_output *output, bool errors, struct view bytes)
{
    if (!bytes.len)
        return;
    bool flood = output->for_model.total >= SHOWN_WHOLE;
    excerpt_add(&output->for_model, bytes);
    if (output->copy)
        output->copy(output->context, bytes);
    if (!flood)
        events_emit(run_events(output->run), output_event(output, errors), bytes);
    else if (output->whole)
        events_show(run_events(output->run), output_event(output, errors), bytes);
    else
        output_hold_back(output, errors, bytes);
}

static void output_close_stream(struct output_stream *stream)
{
    if (stream->watch)
        fd_close(&stream->fd);
    watch_cancel(&stream->watch);
}

static bool output_read(struct output_stream *stream)
{
    struct command_output *output = stream->output;
    char bytes[READ_BYTES];
    ssize_t count = read(stream->fd, bytes, sizeof bytes);
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR))
        output_close_stream(stream);
    if (count <= 0)
        return false;
    AUTO_BUF struct buf masked = {0};
    secrets_mask_piece(&masked, run_secrets(output->run), &stream->held, (struct view){bytes, (size_t)count});
    output_pass_on(output, stream != output->streams, buf_view(&masked));
    if (output->whole && peer_backlog(run_client(output->run)) > MAX_BACKLOG)
        output_pause(output, true);
    return true;
}

static void output_on_readable(void *context, int events)
{
    (void)events;
    output_read(context);
}

void output_open(struct command_output *output, const int pipes[2])
{
    for (size_t i = 0; i < COUNT_OF(output->streams); i++) {
        struct output_stream *stream = &output->streams[i];
        *stream = (struct output_stream){.output = output, .fd = pipes[i]};
        stream->watch = loop_descriptor(run_loop(output->run), stream->fd, POLLIN, output_on_readable, stream);
    }
}

void output_pause(struct command_output *output, bool paused)
{
    for (size_t i = 0; i < COUNT_OF(output->streams); i++)
        if (output->streams[i].watch)
            watch_set_events(output->streams[i].watch, paused ? 0 : POLLIN);
}

void output_end(struct command_output *output)
{
    for (size_t i = 0; i < COUNT_OF(output->streams); i++) {
        struct output_stream *stream = &output->streams[i];
        /* Bounded, because a pipe's other end may have been handed to a sandbox that still runs. */
        for (int reads = 0; stream->watch && reads < MAX_LAST_READS && output_read(stream);)
            reads++;
        output_close_stream(stream);
        AUTO_BUF struct buf masked = {0};
        secrets_mask(&masked, run_secrets(output->run), buf_view(&stream->held));
        buf_free(&stream->held);
        output_pass_on(output, i > 0, buf_view(&masked));
    }
    output_send_latest(output);
}

void output_free(struct command_output *output)
{
    excerpt_free(&output->for_model);
    buf_free(&output->latest);
}
