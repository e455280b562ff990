#include "net/provider/chat.h"

#include "core/base/utf8.h"
#include "net/provider/chat_calls.h"
#include "net/provider/chat_reasoning.h"
#include "net/provider/raw.h"
#include "net/provider/sse.h"

#include <stdlib.h>

struct decoder {
    struct answer_sink sink;
    struct sse sse;
    struct chat_calls calls;
    struct chat_reasoning reasoning;
    struct buf plain; /* the body, for as long as it may turn out to be no stream */
    size_t received;
    bool streaming; /* an event has come */
    bool finished;  /* a finish reason has come */
    bool done;      /* [DONE] has come */
    bool flushing;  /* the event in hand may have been cut short */
    bool failed;
    struct fault fault;
};

static const struct {
    const char *reason;
    enum finish finish;
} finishes[] = {
    {"length", FINISH_CUT_OFF},
    {"model_length", FINISH_CUT_OFF},
    {"max_tokens", FINISH_CUT_OFF},
    {"content_filter", FINISH_REFUSED},
};

static void fail(struct decoder *decoder, enum fault_kind kind, const char *message)
{
    if (decoder->failed)
        return;
    decoder->failed = true;
    decoder->fault.kind = kind;
    error_format(&decoder->fault.error, ERROR_FAILED, "%s", message);
}

static void fail_as_told(struct decoder *decoder, struct view json)
{
    decoder->failed = true;
    fault_from_response(&decoder->fault, 0, json);
}

static void show(const struct decoder *decoder, enum piece piece, struct view text)
{
    if (text.len > 0)
        decoder->sink.show(decoder->sink.context, piece, text);
}

static void read_usage(struct usage *usage, struct view json)
{
    int64_t input = raw_count(json, "prompt_tokens", -1);
    if (input < 0)
        return;
    usage->known = true;
    usage->input = input;
    usage->output = raw_count(json, "completion_tokens", 0);
    usage->cached = raw_count(json_raw_member(json, "prompt_tokens_details"), "cached_tokens",
                              raw_count(json, "prompt_cache_hit_tokens", 0));
    usage->reasoning = raw_count(json_raw_member(json, "completion_tokens_details"), "reasoning_tokens", 0);
    /* xAI counts reasoning beside the completion, which only the total shows. */
    if (raw_count(json, "total_tokens", 0) == input + usage->output + usage->reasoning)
        usage->output += usage->reasoning;
}

static void read_text(struct decoder *decoder, struct view delta)
{
    struct answer *answer = decoder->sink.answer;
    struct buf *text = &answer->entry.text;
    size_t before = text->len;
    raw_append_string(text, delta, "content");
    struct json_cursor parts = json_cursor_of(json_raw_member(delta, "content"));
    for (struct view part; json_cursor_next(&parts, NULL, &part);)
        raw_append_string(text, part, "text");
    size_t before_refusal = text->len;
    raw_append_string(text, delta, "refusal");
    if (text->len > before_refusal)
        answer->finish = FINISH_REFUSED;
    show(decoder, PIECE_TEXT, view_from(buf_view(text), before));
}

static void read_finish(struct decoder *decoder, struct view reason)
{
    if (!raw_present(reason) || json_raw_is(reason, ""))
        return;
    decoder->finished = true;
    for (size_t i = 0; i < COUNT_OF(finishes); i++)
        if (json_raw_is(reason, finishes[i].reason))
            decoder->sink.answer->finish = finishes[i].finish;
    if (json_raw_is(reason, "error") || json_raw_is(reason, "insufficient_system_resource"))
        fail(decoder, FAULT_PASSING, "the model endpoint broke off its answer with an error");
}

static void read_choice(struct decoder *decoder, struct view choice, bool repaired)
{
    struct view delta = json_raw_member(choice, decoder->streaming ? "delta" : "message");
    show(decoder, PIECE_REASONING, chat_reasoning_add(&decoder->reasoning, delta));
    read_text(decoder, delta);
    struct json_cursor pieces = json_cursor_of(json_raw_member(delta, "tool_calls"));
    for (struct view piece; !decoder->failed && json_cursor_next(&pieces, NULL, &piece);)
        decoder->failed = !chat_calls_add(&decoder->calls, piece, repaired, &decoder->fault.error);
    read_finish(decoder, json_raw_member(choice, "finish_reason"));
}

static bool read_chunk(struct decoder *decoder, struct view data, struct error *err)
{
    AUTO_BUF struct buf text = {0};
    json_repair(&text, data);
    struct view chunk = buf_view(&text);
    if (!json_validate(chunk, err))
        return false;
    read_usage(&decoder->sink.answer->usage, json_raw_member(json_raw_member(chunk, "x_groq"), "usage"));
    read_usage(&decoder->sink.answer->usage, json_raw_member(chunk, "usage"));
    struct json_cursor choices = json_cursor_of(json_raw_member(chunk, "choices"));
    struct view choice = {0};
    bool chosen = json_cursor_next(&choices, NULL, &choice);
    if (raw_present(json_raw_member(chunk, "error")) || json_raw_is(json_raw_member(chunk, "object"), "error"))
        fail_as_told(decoder, chunk);
    else if (raw_present(json_raw_member(choice, "error")))
        fail_as_told(decoder, choice);
    else if (chosen)
        read_choice(decoder, choice, !view_equal(chunk, data));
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
    if (view_is(name, "error")) {
        fail_as_told(decoder, data);
    } else if (view_is(data, "[DONE]")) {
        decoder->done = true;
    } else if (!read_chunk(decoder, data, &err) && (name.len == 0 || view_is(name, "message"))) {
        /* Going on without it could leave a hole in the text or in a call's arguments. */
        error_format_prefix(&err, "the model endpoint sent malformed JSON");
        if (decoder->flushing)
            fail(decoder, FAULT_PASSING, "the model's stream ended before the answer was complete");
        else
            fail(decoder, FAULT_LASTING, err.message);
    }
}

/* A server may ignore `stream`, put an error in a 200, or be no model endpoint at all. */
static void read_plain_body(struct decoder *decoder)
{
    struct view body = view_trim(buf_view(&decoder->plain));
    if (body.len == 0 || view_starts(body, ":"))
        return;
    struct error err = {0};
    if (read_chunk(decoder, body, NULL) && decoder->finished)
        return;
    error_format(&err, ERROR_FAILED, "the endpoint's answer is not a Chat Completions stream; check the base URL: %.*s",
                 (int)utf8_floor(body, size_min(body.len, 200)), body.data);
    fail(decoder, FAULT_LASTING, err.message);
}

struct decoder *chat_open(const struct answer_sink *sink)
{
    struct decoder *decoder = memory_new(1, sizeof *decoder);
    decoder->sink = *sink;
    decoder->sse = (struct sse){.handler = read_event, .context = decoder};
    decoder->calls.entry = &sink->answer->entry;
    return decoder;
}

void chat_feed(struct decoder *decoder, struct view bytes)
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
        fail(decoder, FAULT_LASTING, err.message);
}

bool chat_close(struct decoder *decoder, struct fault *fault)
{
    struct entry *entry = &decoder->sink.answer->entry;
    decoder->flushing = true;
    sse_flush(&decoder->sse);
    if (!decoder->streaming && !decoder->failed)
        read_plain_body(decoder);
    if (!decoder->finished && !decoder->done)
        fail(decoder, FAULT_PASSING, "the model's stream ended before the answer was complete");
    chat_reasoning_write(&entry->opaque, &decoder->reasoning, buf_view(&entry->text));
    bool whole = !decoder->failed;
    *fault = decoder->fault;
    sse_free(&decoder->sse);
    chat_reasoning_free(&decoder->reasoning);
    buf_free(&decoder->plain);
    free(decoder);
    return whole;
}
