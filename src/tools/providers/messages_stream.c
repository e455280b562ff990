#include "tools/providers/messages.h"

#include "core/base/json_raw.h"
#include "tools/providers/decoder.h"
#include "tools/providers/echo.h"
#include "tools/providers/raw.h"

#include <stdlib.h>

enum block_kind { BLOCK_TEXT, BLOCK_THINKING, BLOCK_REDACTED, BLOCK_CALL, BLOCK_UNKNOWN };

static const struct {
    const char *type;
    const char *member; /* the one that holds its text */
} kinds[] = {
    [BLOCK_TEXT] = {"text", "text"},
    [BLOCK_THINKING] = {"thinking", "thinking"},
    [BLOCK_REDACTED] = {"redacted_thinking", "data"},
    [BLOCK_CALL] = {"tool_use", "partial_json"},
};

struct block {
    enum block_kind kind;
    int64_t index;
    struct buf text; /* for a call, the input that it began with, which stands if no other follows */
    struct buf signature;
    size_t call;
};

struct messages_state {
    struct block *blocks;
    size_t count;
    int64_t uncached;
    bool started;
    bool thought; /* some reasoning has been shown */
};

static const struct {
    const char *reason;
    enum finish finish;
    enum fault_kind kind;
    const char *fault;
} stops[] = {
    {"max_tokens", .finish = FINISH_CUT_OFF},
    {"refusal", .finish = FINISH_REFUSED},
    {"model_context_window_exceeded", .kind = FAULT_OVERFLOW,
     .fault = "the answer does not fit the model's context; start a new conversation, or use a larger context"},
    {"schema_enforcement_failed", .kind = FAULT_PASSING, .fault = "the model's call did not match the tool's schema"},
    {"pause_turn", .kind = FAULT_PASSING, .fault = "the provider paused the answer"},
};

/* Counts are cumulative, and an event leaves out those that have not changed. */
static void read_usage(struct decoder *decoder, struct view json)
{
    struct messages_state *state = decoder->state;
    struct usage *usage = &decoder->sink.answer->usage;
    if (!raw_present(json))
        return;
    state->uncached = raw_count(json, "input_tokens", state->uncached);
    usage->known = true;
    usage->cached = raw_count(json, "cache_read_input_tokens", usage->cached);
    usage->cache_write = raw_count(json, "cache_creation_input_tokens", usage->cache_write);
    usage->input = state->uncached + usage->cached + usage->cache_write;
    usage->output = raw_count(json, "output_tokens", usage->output);
    raw_read_cost(usage, json);
}

static void messages_stream_say(struct decoder *decoder, struct view text, bool new_paragraph)
{
    struct buf *said = &decoder->sink.answer->entry.text;
    size_t before = said->len;
    buf_append_string(said, new_paragraph && before > 0 ? "\n\n" : "");
    buf_append(said, text);
    decoder_show(decoder, PIECE_TEXT, view_from(buf_view(said), before));
}

/* `json` is a block as it starts, or a delta. They name their members alike. */
static void grow_block(struct decoder *decoder, struct block *block, struct view json)
{
    struct messages_state *state = decoder->state;
    AUTO_BUF struct buf piece = {0};
    if (block->kind == BLOCK_UNKNOWN)
        return;
    raw_append_string(&block->signature, json, "signature");
    raw_append_string(&piece, json, kinds[block->kind].member);
    if (piece.len == 0)
        return;
    if (block->kind == BLOCK_CALL) {
        decoder_add_arguments(decoder, &decoder->sink.answer->entry.calls[block->call], buf_view(&piece));
        return;
    }
    if (block->kind == BLOCK_TEXT)
        messages_stream_say(decoder, buf_view(&piece), block->text.len == 0);
    if (block->kind == BLOCK_THINKING) {
        decoder_show(decoder, PIECE_REASONING, block->text.len == 0 && state->thought ? VIEW("\n\n") : VIEW(""));
        decoder_show(decoder, PIECE_REASONING, buf_view(&piece));
        state->thought = true;
    }
    buf_append(&block->text, buf_view(&piece));
}

static void start_call(struct decoder *decoder, struct block *block, struct view json)
{
    struct entry *entry = &decoder->sink.answer->entry;
    struct view input = json_raw_member(json, "input");
    block->call = entry->call_count;
    struct call *call = ARRAY_PUSH(entry->calls, entry->call_count);
    raw_append_string(&call->id, json, "id");
    raw_append_string(&call->name, json, "name");
    decoder_add_arguments(decoder, call, raw_present(input) ? input : VIEW("{}"));
    block->text = call->arguments;
    call->arguments = (struct buf){0};
}

static void start_block(struct decoder *decoder, int64_t index, struct view json)
{
    struct messages_state *state = decoder->state;
    enum block_kind kind = BLOCK_TEXT;
    while (kind < BLOCK_UNKNOWN && !json_raw_is(json_raw_member(json, "type"), kinds[kind].type))
        kind++;
    size_t calls = decoder->sink.answer->entry.call_count;
    if (!decoder_has_room(decoder, state->count, ANSWER_MAX_PARTS, "blocks") ||
        (kind == BLOCK_CALL && !decoder_has_room(decoder, calls, ANSWER_MAX_CALLS, "calls")))
        return;
    struct block *block = ARRAY_PUSH(state->blocks, state->count);
    block->kind = kind;
    block->index = index;
    if (kind == BLOCK_CALL)
        start_call(decoder, block, json);
    else
        grow_block(decoder, block, json);
}

static void read_delta(struct decoder *decoder, int64_t index, struct view delta)
{
    struct messages_state *state = decoder->state;
    for (size_t i = state->count; i-- > 0;) {
        if (state->blocks[i].index == index) {
            grow_block(decoder, &state->blocks[i], delta);
            return;
        }
    }
    decoder_fail(decoder, FAULT_PASSING, "the model's stream continued a block that it had not begun");
}

static void read_stop(struct decoder *decoder, struct view json)
{
    struct view reason = json_raw_member(json, "stop_reason");
    for (size_t i = 0; i < COUNT_OF(stops); i++) {
        if (!json_raw_is(reason, stops[i].reason))
            continue;
        decoder->sink.answer->finish = stops[i].finish;
        if (stops[i].fault)
            decoder_fail(decoder, stops[i].kind, stops[i].fault);
    }
    /* Shown, but not kept, since they are the provider's words and not the model's. */
    AUTO_BUF struct buf why = {0};
    buf_append_string(&why, decoder->sink.answer->entry.text.len > 0 ? "\n\n" : "");
    if (raw_append_string(&why, json_raw_member(json, "stop_details"), "explanation"))
        decoder_show(decoder, PIECE_TEXT, buf_view(&why));
}

static void start_message(struct decoder *decoder, struct view message)
{
    struct messages_state *state = decoder->state;
    if (state->started) {
        decoder_fail(decoder, FAULT_PASSING, "the model's stream began a second answer inside the first");
        return;
    }
    state->started = true;
    read_usage(decoder, json_raw_member(message, "usage"));
    struct json_cursor blocks = json_cursor_of(json_raw_member(message, "content"));
    for (struct view block; !decoder->failed && json_cursor_next(&blocks, NULL, &block);)
        start_block(decoder, (int64_t)state->count, block);
    read_stop(decoder, message);
}

static void read_event(struct decoder *decoder, struct view event)
{
    struct view type = json_raw_member(event, "type");
    if (json_raw_is(type, "content_block_delta")) {
        read_delta(decoder, raw_count(event, "index", -1), json_raw_member(event, "delta"));
    } else if (json_raw_is(type, "content_block_start")) {
        start_block(decoder, raw_count(event, "index", -1), json_raw_member(event, "content_block"));
    } else if (json_raw_is(type, "message_start")) {
        start_message(decoder, json_raw_member(event, "message"));
    } else if (json_raw_is(type, "message_delta")) {
        read_usage(decoder, json_raw_member(event, "usage"));
        read_stop(decoder, json_raw_member(event, "delta"));
    } else if (json_raw_is(type, "message_stop")) {
        decoder->finished = decoder->done = true;
    } else if (json_raw_is(type, "message") && !decoder->streaming) {
        start_message(decoder, event);
        decoder->finished = true;
    } else if (json_raw_is(type, "error") || raw_present(json_raw_member(event, "error"))) {
        decoder_fail_as_told(decoder, event);
    }
}

/* The API refuses blank text, and thinking that was cut off before its signature. Servers that never sign want their
 * thinking back all the same. */
static bool may_go_back(const struct block *block, enum finish finish)
{
    if (block->kind == BLOCK_TEXT)
        return view_trim(buf_view(&block->text)).len > 0;
    if (block->kind == BLOCK_THINKING)
        return block->signature.len > 0 || finish == FINISH_COMPLETE;
    return block->kind != BLOCK_UNKNOWN;
}

static void keep_blocks(struct answer *answer, const struct messages_state *state)
{
    AUTO_JSON cJSON *kept = json_new_array();
    bool thought = false;
    for (size_t i = 0; i < state->count; i++) {
        const struct block *block = &state->blocks[i];
        if (!may_go_back(block, answer->finish))
            continue;
        cJSON *json = echo_typed(kept, kinds[block->kind].type);
        if (block->kind != BLOCK_CALL)
            json_set_view(json, kinds[block->kind].member, buf_view(&block->text));
        if (block->kind == BLOCK_THINKING)
            json_set_view(json, "signature", buf_view(&block->signature));
        thought |= block->kind == BLOCK_THINKING || block->kind == BLOCK_REDACTED;
    }
    if (thought)
        json_write(&answer->entry.opaque, kept);
}

static void messages_stream_end(struct decoder *decoder)
{
    struct messages_state *state = decoder->state;
    struct entry *entry = &decoder->sink.answer->entry;
    keep_blocks(decoder->sink.answer, state);
    for (size_t i = 0; i < state->count; i++) {
        struct block *block = &state->blocks[i];
        if (block->kind == BLOCK_CALL && entry->calls[block->call].arguments.len == 0)
            buf_append(&entry->calls[block->call].arguments, buf_view(&block->text));
        buf_free(&block->text);
        buf_free(&block->signature);
    }
    free(state->blocks);
}

struct decoder *messages_open(const struct answer_sink *sink)
{
    static const struct dialect dialect = {.title = "Messages",
                                           .state_size = sizeof(struct messages_state),
                                           .read = read_event,
                                           .end = messages_stream_end};
    return decoder_open(&dialect, sink);
}
