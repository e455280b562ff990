#include "core/proto/sse.h"

#include "core/base/encoding.h"

void sse_free(struct sse *sse)
{
    buf_free(&sse->line);
    buf_free(&sse->name);
    buf_free(&sse->data);
    buf_free(&sse->id);
    buf_free(&sse->next_id);
}

static void sse_dispatch(struct sse *sse)
{
    if (sse->next_id.len > 0) {
        buf_free(&sse->id);
        sse->id = sse->next_id;
        sse->next_id = (struct buf){0};
    }
    if (sse->data.len > 0)
        sse->handler(sse->context, buf_view(&sse->name), view_slice(buf_view(&sse->data), 0, sse->data.len - 1));
    buf_truncate(&sse->name, 0);
    buf_truncate(&sse->data, 0);
}

static void end_line(struct sse *sse)
{
    struct view line = buf_view(&sse->line);
    if (!sse->past_first_line)
        line = encoding_unmarked(line);
    sse->past_first_line = true;
    size_t colon = size_min(view_find_byte(line, ':'), line.len);
    struct view field = view_slice(line, 0, colon);
    struct view value = view_from(line, colon + 1);
    value = view_from(value, view_starts(value, " ") ? 1 : 0);
    uint64_t number;
    if (line.len == 0) {
        sse_dispatch(sse);
    } else if (view_is(field, "data")) {
        buf_append(&sse->data, value);
        buf_append_byte(&sse->data, '\n');
    } else if (view_is(field, "event")) {
        buf_truncate(&sse->name, 0);
        buf_append(&sse->name, value);
    } else if (view_is(field, "id")) {
        buf_truncate(&sse->next_id, 0);
        buf_append(&sse->next_id, value);
    } else if (view_is(field, "retry") && view_to_number(value, &number)) {
        sse->retry_ms = number;
    }
    buf_truncate(&sse->line, 0);
}

bool sse_feed(struct sse *sse, struct view bytes, struct error *err)
{
    while (bytes.len > 0) {
        if (sse->after_return && bytes.data[0] == '\n')
            bytes = view_from(bytes, 1);
        size_t end = 0;
        while (end < bytes.len && bytes.data[end] != '\n' && bytes.data[end] != '\r')
            end++;
        if (sse->data.len + sse->line.len + end > SSE_MAX_EVENT)
            return error_set(err, ERROR_INVALID, "an event in the stream is larger than %zu bytes", SSE_MAX_EVENT);
        buf_append(&sse->line, view_slice(bytes, 0, end));
        sse->after_return = end < bytes.len && bytes.data[end] == '\r';
        if (end < bytes.len)
            end_line(sse);
        bytes = view_from(bytes, end + 1);
    }
    return true;
}

void sse_flush(struct sse *sse)
{
    end_line(sse);
    sse_dispatch(sse);
}
