#include "tools/providers/chat.h"

#include "core/base/json_raw.h"
#include "tools/providers/chat_calls.h"
#include "tools/providers/chat_reasoning.h"
#include "tools/providers/decoder.h"
#include "tools/providers/raw.h"

struct chat_state {
    struct chat_calls calls;
    struct chat_reasoning reasoning;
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
    usage->cache_write = raw_count(json_raw_member(json, "prompt_tokens_details"), "cache_write_tokens", 0);
    raw_read_cost(usage, json);
    usage->reasoning = raw_count(json_raw_member(json, "completion_tokens_details"), "reasoning_tokens", 0);
    /* Some servers, such as xAI, count reasoning beside the completion, which only the total shows. */
    int64_t total = raw_count(json, "total_tokens", 0);
    if (total > input + usage->output)
        usage->output = total - input;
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
    decoder_show(decoder, PIECE_TEXT, view_from(buf_view(text), before));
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
        decoder_fail(decoder, FAULT_PASSING, "the model endpoint broke off its answer with an error");
}

static void read_choice(struct decoder *decoder, struct view choice)
{
    struct chat_state *state = decoder->state;
    struct view delta = json_raw_member(choice, decoder->streaming ? "delta" : "message");
    decoder_show(decoder, PIECE_REASONING, chat_reasoning_add(&state->reasoning, delta));
    read_text(decoder, delta);
    struct json_cursor pieces = json_cursor_of(json_raw_member(delta, "tool_calls"));
    for (struct view piece; !decoder->failed && json_cursor_next(&pieces, NULL, &piece);)
        chat_calls_add(&state->calls, decoder, piece);
    read_finish(decoder, json_raw_member(choice, "finish_reason"));
}

static void read_chunk(struct decoder *decoder, struct view chunk)
{
    read_usage(&decoder->sink.answer->usage, json_raw_member(json_raw_member(chunk, "x_groq"), "usage"));
    read_usage(&decoder->sink.answer->usage, json_raw_member(chunk, "usage"));
    struct json_cursor choices = json_cursor_of(json_raw_member(chunk, "choices"));
    struct view choice = {0};
    bool chosen = json_cursor_next(&choices, NULL, &choice);
    if (raw_present(json_raw_member(chunk, "error")) || json_raw_is(json_raw_member(chunk, "object"), "error"))
        decoder_fail_as_told(decoder, chunk);
    else if (raw_present(json_raw_member(choice, "error")))
        decoder_fail_as_told(decoder, choice);
    else if (chosen)
        read_choice(decoder, choice);
}

static void chat_stream_end(struct decoder *decoder)
{
    struct chat_state *state = decoder->state;
    struct entry *entry = &decoder->sink.answer->entry;
    chat_reasoning_write(&entry->opaque, &state->reasoning, buf_view(&entry->text));
    chat_reasoning_free(&state->reasoning);
}

struct decoder *chat_open(const struct answer_sink *sink)
{
    static const struct dialect dialect = {.title = "Chat Completions",
                                           .state_size = sizeof(struct chat_state),
                                           .read = read_chunk,
                                           .end = chat_stream_end,
                                           .ends_with_done = true};
    struct decoder *decoder = decoder_open(&dialect, sink);
    struct chat_state *state = decoder->state;
    state->calls.entry = &sink->answer->entry;
    return decoder;
}
