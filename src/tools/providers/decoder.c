#include "tools/providers/decoder.h"

#include "core/base/json_repair.h"
#include "core/base/utf8.h"
#include "tools/providers/fault.h"

#include <stdlib.h>

#define ENDED_EARLY "the model's stream ended before the answer was complete"

void decoder_fail(struct decoder *decoder, enum fault_kind kind, const char *message)
{
    if (decoder->failed)
        return;
    decoder->failed = true;
    decoder->fault.kind = kind;
    error_format(&decoder->fault.error, kind == FAULT_OVERFLOW ? ERROR_LIMIT : ERROR_FAILED, "%s", message);
}

void decoder_fail_as_told(struct decoder *decoder, struct view json)
{
    if (!decoder->failed)
        fault_from_response(&decoder->fault, 0, json);
    decoder->failed = true;
}

void decoder_show(const struct decoder *decoder, enum piece piece, struct view text)
{
    if (text.len > 0)
        decoder->sink.show(decoder->sink.context, piece, text);
}

bool decoder_has_room(struct decoder *decoder, size_t count, size_t most, const char *what)
{
    if (count < most)
        return true;
    AUTO_FREE char *message = string_format("the model made more than %zu %s in one answer", most, what);
    decoder_fail(decoder, FAULT_LASTING, message);
    return false;
}

void decoder_add_arguments(const struct decoder *decoder, struct call *call, struct view text)
{
    buf_append(&call->arguments, text);
    call->damaged |= decoder->repaired && view_find(text, VIEW("\xef\xbf\xbd")) != NOT_FOUND;
}

static bool read_json(struct decoder *decoder, struct view data, struct error *err)
{
    AUTO_BUF struct buf text = {0};
    json_repair(&text, data);
    if (!json_validate(buf_view(&text), err))
        return false;
    decoder->repaired = !view_equal(buf_view(&text), data);
    decoder->dialect->read(decoder, buf_view(&text));
    return true;
}

static void read_event(void *context, struct view name, struct view data)
{
    struct decoder *decoder = context;
    struct error err = {0};
    data = view_trim(data);
    decoder->streaming = true;
    if (decoder->failed || decoder->done || data.len == 0)
        return;
    /* Only Chat Completions has its content in nameless events, so that a named one is some server's extra. */
    bool needed = name.len == 0 || view_is(name, "message") || !decoder->dialect->ends_with_done;
    if (view_is(name, "error")) {
        decoder_fail_as_told(decoder, data);
    } else if (view_is(data, "[DONE]")) {
        decoder->done = true;
        decoder->finished |= decoder->dialect->ends_with_done;
    } else if (!read_json(decoder, data, &err) && needed && !view_is(name, "ping")) {
        /* Going on without it could leave a hole in the text or in a call's arguments. */
        error_format_prefix(&err, "the model endpoint sent malformed JSON");
        if (decoder->flushing)
            decoder_fail(decoder, FAULT_PASSING, ENDED_EARLY);
        else
            decoder_fail(decoder, FAULT_LASTING, err.message);
    }
}

/* A server may ignore `stream`, put an error in a 200, or be no model endpoint at all. */
static void read_plain_body(struct decoder *decoder)
{
    struct view body = view_trim(buf_view(&decoder->plain));
    /* These begin a stream that broke off before its first event. */
    if (body.len == 0 || view_starts(body, ":") || view_starts(body, "event:"))
        return;
    struct error err = {0};
    if (read_json(decoder, body, NULL) && decoder->finished)
        return;
    error_format(&err, ERROR_FAILED, "the endpoint's answer is not a %s stream; check the base URL: %.*s",
                 decoder->dialect->title, (int)utf8_floor(body, size_min(body.len, 200)), body.data);
    decoder_fail(decoder, FAULT_LASTING, err.message);
}

struct decoder *decoder_open(const struct dialect *dialect, const struct answer_sink *sink)
{
    struct decoder *decoder = memory_new(1, sizeof *decoder);
    decoder->dialect = dialect;
    decoder->state = memory_new(1, dialect->state_size);
    decoder->sink = *sink;
    decoder->sse = (struct sse){.handler = read_event, .context = decoder};
    return decoder;
}

void decoder_feed(struct decoder *decoder, struct view bytes)
{
    if (decoder->failed || decoder->done)
        return;
    struct view allowed = view_slice(bytes, 0, RESPONSE_MAX_BYTES - decoder->received);
    struct error err = {0};
    decoder->received += allowed.len;
    if (!decoder->streaming)
        buf_append(&decoder->plain, allowed);
    bool fits = sse_feed(&decoder->sse, allowed, &err) &&
                (allowed.len == bytes.len ||
                 error_set(&err, ERROR_INVALID, "the model's response is larger than %zu bytes", RESPONSE_MAX_BYTES));
    if (!fits && !decoder->done)
        decoder_fail(decoder, FAULT_LASTING, err.message);
}

bool decoder_close(struct decoder *decoder, struct fault *fault)
{
    decoder->flushing = true;
    sse_flush(&decoder->sse);
    if (!decoder->streaming && !decoder->failed)
        read_plain_body(decoder);
    if (!decoder->finished)
        decoder_fail(decoder, FAULT_PASSING, ENDED_EARLY);
    decoder->dialect->end(decoder);
    bool whole = !decoder->failed;
    *fault = decoder->fault;
    sse_free(&decoder->sse);
    buf_free(&decoder->plain);
    free(decoder->state);
    free(decoder);
    return whole;
}
