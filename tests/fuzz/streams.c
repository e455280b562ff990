/* Targets for what a model's server sends. */
#include "fuzz.h"

#include "core/proto/sse.h"
#include "tools/agent/wire.h"
#include "tools/providers/formats.h"

static void trace_event(void *trace, struct view name, struct view data)
{
    buf_format(trace, "%zu %zu ", name.len, data.len);
    buf_append(trace, name);
    buf_append(trace, data);
}

static void read_events(struct buf *trace, struct view input, bool in_pieces)
{
    struct sse sse = {.handler = trace_event, .context = trace};
    while (in_pieces && input.len)
        REQUIRE(sse_feed(&sse, take_piece(&input), NULL));
    REQUIRE(sse_feed(&sse, input, NULL));
    sse_flush(&sse);
    buf_append(trace, buf_view(&sse.id));
    buf_format(trace, " %llu", (unsigned long long)sse.retry_ms);
    sse_free(&sse);
}

void fuzz_sse(struct view input)
{
    AUTO_BUF struct buf whole = {0};
    AUTO_BUF struct buf split = {0};
    read_events(&whole, input, false);
    read_events(&split, input, true);
    REQUIRE_SAME(buf_view(&whole), buf_view(&split));
}

static void trace_piece(void *trace, enum piece piece, struct view text)
{
    REQUIRE(text.len && utf8_valid(text));
    buf_format(trace, "%d(%.*s)", (int)piece, VIEW_ARGS(text));
}

/* Whatever was accepted must go into a request that is valid JSON, or the conversation could not go on. */
static void continue_after(const struct wire_format *format, struct entry *answer)
{
    struct history history = {0};
    for (enum entry_kind kind = ENTRY_SYSTEM; kind <= ENTRY_USER; kind++) {
        struct entry entry = {.kind = kind};
        buf_append_string(&entry.text, "text");
        history_append(&history, &entry);
    }
    buf_append_string(&answer->source, "here");
    const struct entry *kept = history_append(&history, answer);
    const struct call *calls = kept->calls;
    for (size_t i = 0, count = kept->call_count; i < count; i++) {
        struct entry result = {.kind = ENTRY_RESULT};
        buf_append(&result.call_id, buf_view(&calls[i].id));
        history_append(&history, &result);
    }
    AUTO_BUF struct buf request = {0};
    format->write_request(&request, &(struct model_request){.model = "m", .source = "here", .history = &history});
    struct error err = {0};
    if (!json_validate(buf_view(&request), &err))
        REQUIRE_SAME(buf_view(&request), view_of(err.message));
    agent_history_free(&history);
}

static void read_answer(struct buf *trace, const struct wire_format *format, struct view input, bool in_pieces)
{
    struct answer answer = {.entry.kind = ENTRY_ASSISTANT};
    struct fault fault = {0};
    struct decoder *decoder = format->open(&(struct answer_sink){&answer, trace_piece, trace});
    while (in_pieces && input.len)
        format->feed(decoder, take_piece(&input));
    format->feed(decoder, input);
    bool whole = format->close(decoder, &fault);
    REQUIRE(answer.entry.call_count <= ANSWER_MAX_CALLS && answer.usage.input >= 0 && answer.usage.output >= 0);
    REQUIRE(whole || fault.error.message[0]);
    history_entry_write(trace, &answer.entry);
    buf_format(trace, "%d %d %lld %s", whole, (int)answer.finish, (long long)answer.usage.output, fault.error.message);
    if (whole && !in_pieces)
        continue_after(format, &answer.entry);
    history_entry_free(&answer.entry);
}

static void fuzz_format(enum api api, struct view input)
{
    const struct wire_format *const *format = wire_formats;
    while ((*format)->api != api)
        format++;
    AUTO_BUF struct buf whole = {0};
    AUTO_BUF struct buf split = {0};
    read_answer(&whole, *format, input, false);
    read_answer(&split, *format, input, true);
    REQUIRE_SAME(buf_view(&whole), buf_view(&split));
    struct fault fault = {0};
    (*format)->explain(&fault, 400, input);
    REQUIRE(fault.error.message[0]);
}

void fuzz_chat(struct view input)
{
    fuzz_format(API_CHAT, input);
}

void fuzz_messages(struct view input)
{
    fuzz_format(API_MESSAGES, input);
}

void fuzz_responses(struct view input)
{
    fuzz_format(API_RESPONSES, input);
}
