#include "tools/providers/responses.h"

#include "core/base/json_raw.h"
#include "tools/providers/decoder.h"
#include "tools/providers/echo.h"
#include "tools/providers/raw.h"

/* Deltas are for display. What is kept comes from each finished item, since servers abridge the one or leave it out,
 * and change or omit the ids and indexes that would pair the two. */
struct responses_state {
    cJSON *kept;
    size_t items;        /* finished ones, kept or not */
    size_t settled;      /* how much of the entry's text belongs to finished messages */
    bool thought;        /* some reasoning has been shown */
    bool thinking;       /* some of the current part's has */
    bool item_thought;   /* some of the current item's has */
    bool lost_reasoning; /* an item came without its encrypted content */
};

static void read_usage(struct usage *usage, struct view json)
{
    struct view details = json_raw_member(json, "input_tokens_details");
    if (!raw_present(json))
        return;
    usage->known = true;
    usage->input = raw_count(json, "input_tokens", 0);
    usage->output = raw_count(json, "output_tokens", 0);
    usage->cached = raw_count(details, "cached_tokens", 0);
    usage->cache_write = raw_count(details, "cache_write_tokens", 0);
    usage->reasoning = raw_count(json_raw_member(json, "output_tokens_details"), "reasoning_tokens", 0);
    raw_read_cost(usage, json);
}

/* Appends the string member to the entry's text. A later message begins a paragraph. */
static void add_text(struct decoder *decoder, struct view json, const char *name)
{
    const struct responses_state *state = decoder->state;
    struct buf *said = &decoder->sink.answer->entry.text;
    AUTO_BUF struct buf piece = {0};
    raw_append_string(&piece, json, name);
    buf_append_string(said, piece.len > 0 && said->len > 0 && said->len == state->settled ? "\n\n" : "");
    buf_append(said, buf_view(&piece));
}

static void show_text(struct decoder *decoder, struct view event)
{
    const struct buf *said = &decoder->sink.answer->entry.text;
    size_t before = said->len;
    add_text(decoder, event, "delta");
    decoder_show(decoder, PIECE_TEXT, view_from(buf_view(said), before));
}

static void show_thought(struct decoder *decoder, struct view json, const char *name)
{
    struct responses_state *state = decoder->state;
    AUTO_BUF struct buf piece = {0};
    raw_append_string(&piece, json, name);
    if (piece.len == 0)
        return;
    decoder_show(decoder, PIECE_REASONING, state->thought && !state->thinking ? VIEW("\n\n") : VIEW(""));
    decoder_show(decoder, PIECE_REASONING, buf_view(&piece));
    state->thought = state->thinking = state->item_thought = true;
}

static void show_thought_delta(struct decoder *decoder, struct view event)
{
    show_thought(decoder, event, "delta");
}

static void end_thought(struct decoder *decoder, struct view event)
{
    (void)event;
    struct responses_state *state = decoder->state;
    state->thinking = false;
}

static cJSON *keep_item(struct responses_state *state, const char *type, struct view item)
{
    if (!state->kept)
        state->kept = json_new_array();
    cJSON *kept = echo_typed(state->kept, type);
    /* With its id, an item is refused unless the reasoning that led to it is there too. */
    if (!state->lost_reasoning || string_equal(type, "reasoning"))
        raw_copy_string(kept, item, "id");
    return kept;
}

static cJSON *take_thoughts(struct decoder *decoder, struct view parts, const char *type, bool shown)
{
    cJSON *list = json_new_array();
    struct json_cursor cursor = json_cursor_of(parts);
    for (struct view part; json_cursor_next(&cursor, NULL, &part);) {
        raw_copy_string(echo_typed(list, type), part, "text");
        if (!shown)
            show_thought(decoder, part, "text");
        end_thought(decoder, part);
    }
    return list;
}

static void take_reasoning(struct decoder *decoder, struct view item)
{
    struct responses_state *state = decoder->state;
    bool shown = state->item_thought;
    AUTO_JSON cJSON *summary = take_thoughts(decoder, json_raw_member(item, "summary"), "summary_text", shown);
    AUTO_JSON cJSON *content = take_thoughts(decoder, json_raw_member(item, "content"), "reasoning_text", shown);
    state->thinking = state->item_thought = false;
    struct view encrypted = json_raw_member(item, "encrypted_content");
    if (!view_starts(encrypted, "\"") || view_is(encrypted, "\"\"")) {
        state->lost_reasoning = true;
        return;
    }
    cJSON *kept = keep_item(state, "reasoning", item);
    json_set(kept, "summary", json_copy(summary));
    if (content->child)
        json_set(kept, "content", json_copy(content));
    json_set_raw(kept, "encrypted_content", encrypted);
}

static void take_part(struct decoder *decoder, cJSON *content, struct view part)
{
    bool refusal = json_raw_is(json_raw_member(part, "type"), "refusal");
    const char *name = refusal ? "refusal" : "text";
    cJSON *kept = echo_typed(content, refusal ? "refusal" : "output_text");
    json_set_string(kept, name, "");
    raw_copy_string(kept, part, name);
    add_text(decoder, part, name);
    if (refusal)
        decoder->sink.answer->finish = FINISH_REFUSED;
    else
        json_set(kept, "annotations", json_new_array());
}

static void take_message(struct decoder *decoder, struct view item)
{
    struct responses_state *state = decoder->state;
    struct buf *said = &decoder->sink.answer->entry.text;
    AUTO_FREE char *shown = view_copy(view_from(buf_view(said), state->settled));
    AUTO_JSON cJSON *content = json_new_array();
    buf_truncate(said, state->settled);
    struct json_cursor parts = json_cursor_of(json_raw_member(item, "content"));
    for (struct view part; json_cursor_next(&parts, NULL, &part);)
        take_part(decoder, content, part);
    struct view whole = view_from(buf_view(said), state->settled);
    if (view_starts(whole, shown))
        decoder_show(decoder, PIECE_TEXT, view_from(whole, view_of(shown).len));
    state->settled = said->len;
    if (view_trim(whole).len == 0 && !state->kept)
        return;
    cJSON *kept = keep_item(state, "message", item);
    json_set_string(kept, "role", "assistant");
    raw_copy_string(kept, item, "status");
    raw_copy_string(kept, item, "phase");
    json_set(kept, "content", json_copy(content));
}

static void take_call(struct decoder *decoder, struct view item)
{
    struct answer *answer = decoder->sink.answer;
    if (!decoder_has_room(decoder, answer->entry.call_count, ANSWER_MAX_CALLS, "calls"))
        return;
    struct call *call = ARRAY_PUSH(answer->entry.calls, answer->entry.call_count);
    struct view arguments = json_raw_member(item, "arguments");
    AUTO_BUF struct buf text = {0};
    raw_append_string(&call->id, item, "call_id");
    raw_append_string(&call->name, item, "name");
    if (raw_present(arguments) && !json_unquote(&text, arguments))
        buf_append(&text, arguments);
    decoder_add_arguments(decoder, call, buf_view(&text));
    keep_item(decoder->state, "function_call", item);
    /* llama.cpp says `completed` of a call that the token limit cut off. */
    struct view trimmed = view_trim(buf_view(&text));
    if ((view_starts(trimmed, "{") && !view_ends(trimmed, "}")) ||
        json_raw_is(json_raw_member(item, "status"), "incomplete"))
        answer->finish = FINISH_CUT_OFF;
}

static void take_item(struct decoder *decoder, struct view item)
{
    struct responses_state *state = decoder->state;
    struct view type = json_raw_member(item, "type");
    if (!decoder_has_room(decoder, state->items++, ANSWER_MAX_PARTS, "items"))
        return;
    if (json_raw_is(type, "reasoning"))
        take_reasoning(decoder, item);
    else if (json_raw_is(type, "message"))
        take_message(decoder, item);
    else if (json_raw_is(type, "function_call"))
        take_call(decoder, item);
}

static void read_item(struct decoder *decoder, struct view event)
{
    take_item(decoder, json_raw_member(event, "item"));
}

static void read_response(struct decoder *decoder, struct view response, struct view status)
{
    const struct responses_state *state = decoder->state;
    struct answer *answer = decoder->sink.answer;
    read_usage(&answer->usage, json_raw_member(response, "usage"));
    struct json_cursor output = json_cursor_of(state->items == 0 ? json_raw_member(response, "output") : VIEW(""));
    for (struct view item; !decoder->failed && json_cursor_next(&output, NULL, &item);)
        take_item(decoder, item);
    struct view reason = json_raw_member(json_raw_member(response, "incomplete_details"), "reason");
    if (raw_present(json_raw_member(response, "error")))
        decoder_fail_as_told(decoder, response);
    else if (view_ends(status, "failed\"") || view_ends(status, "cancelled\""))
        decoder_fail(decoder, FAULT_PASSING, "the model endpoint broke off its answer with an error");
    else if (view_ends(status, "incomplete\"") || raw_present(reason))
        answer->finish = json_raw_is(reason, "content_filter") ? FINISH_REFUSED : FINISH_CUT_OFF;
    decoder->finished = decoder->done = true;
}

static void read_last(struct decoder *decoder, struct view event)
{
    read_response(decoder, json_raw_member(event, "response"), json_raw_member(event, "type"));
}

static void read_start(struct decoder *decoder, struct view event)
{
    (void)event;
    const struct responses_state *state = decoder->state;
    if (state->items > 0 || decoder->sink.answer->entry.text.len > 0)
        decoder_fail(decoder, FAULT_PASSING, "the model's stream began a second answer inside the first");
}

static const struct {
    const char *type;
    void (*read)(struct decoder *decoder, struct view event);
} readers[] = {
    {"response.output_text.delta", show_text},
    {"response.refusal.delta", show_text},
    {"response.reasoning_summary_text.delta", show_thought_delta},
    {"response.reasoning_text.delta", show_thought_delta},
    {"response.reasoning_summary_part.done", end_thought},
    {"response.output_item.done", read_item},
    {"response.created", read_start},
    {"response.completed", read_last},
    {"response.incomplete", read_last},
    {"response.failed", read_last},
    {"error", decoder_fail_as_told},
};

static void read_event(struct decoder *decoder, struct view event)
{
    struct view type = json_raw_member(event, "type");
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if (json_raw_is(type, readers[i].type))
            readers[i].read(decoder, event);
    if (!decoder->streaming && raw_present(json_raw_member(event, "output")))
        read_response(decoder, event, json_raw_member(event, "status"));
    else if (raw_present(json_raw_member(event, "error")))
        decoder_fail_as_told(decoder, event);
}

static void responses_stream_end(struct decoder *decoder)
{
    struct responses_state *state = decoder->state;
    /* Reasoning that led to nothing, as when it used up the output limit, is refused if it comes back. */
    int count = cJSON_GetArraySize(state->kept);
    while (count > 0 && json_is(cJSON_GetArrayItem(state->kept, count - 1), "type", "reasoning"))
        cJSON_DeleteItemFromArray(state->kept, --count);
    if (count > 0)
        json_write(&decoder->sink.answer->entry.opaque, state->kept);
    json_free_variable(&state->kept);
}

struct decoder *responses_open(const struct answer_sink *sink)
{
    static const struct dialect dialect = {.title = "Responses",
                                           .state_size = sizeof(struct responses_state),
                                           .read = read_event,
                                           .end = responses_stream_end};
    return decoder_open(&dialect, sink);
}
