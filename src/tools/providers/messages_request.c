#include "tools/providers/messages.h"

#include "core/base/json_raw.h"
#include "tools/providers/echo.h"

enum { DEFAULT_MAX_TOKENS = 32000, LEAST_BUDGET = 1024, DEFAULT_BUDGET = 8192 };

/* For the models that take a number of tokens in place of an effort. */
static const struct {
    const char *effort;
    int64_t tokens;
} budgets[] = {
    {"minimal", LEAST_BUDGET}, {"low", 4096},    {"medium", DEFAULT_BUDGET},
    {"high", 16384},           {"xhigh", 24576}, {"max", 49152},
};

static void set_budget(cJSON *json, const char *effort, int64_t max_tokens)
{
    int64_t tokens = DEFAULT_BUDGET;
    for (size_t i = 0; i < COUNT_OF(budgets); i++)
        if (string_equal(effort, budgets[i].effort))
            tokens = budgets[i].tokens;
    /* Thinking counts towards the output limit, and must leave room for the answer. */
    int64_t most = max_tokens - max_tokens / 4;
    if (most < LEAST_BUDGET)
        return;
    cJSON *thinking = json_set(json, "thinking", json_new_object());
    json_set_string(thinking, "type", "enabled");
    json_set_integer(thinking, "budget_tokens", tokens < most ? tokens : most);
}

/* `disabled` is never sent, because some models refuse it. */
static void set_thinking(cJSON *json, const struct model_request *request, int64_t max_tokens)
{
    const char *effort = request->effort;
    bool has_effort = effort && *effort;
    if (string_equal(effort, "none"))
        return;
    if (string_equal(request->thinking, "enabled")) {
        set_budget(json, effort, max_tokens);
        return;
    }
    if (string_equal(request->thinking, "adaptive") || (has_effort && !string_equal(request->thinking, "none")))
        json_set_raw(json, "thinking", VIEW("{\"type\":\"adaptive\",\"display\":\"summarized\"}"));
    if (has_effort)
        json_set_string(json_set(json, "output_config", json_new_object()), "effort",
                        string_equal(effort, "minimal") ? "low" : effort);
}

static void mark_for_cache(cJSON *json)
{
    json_set_raw(json, "cache_control", VIEW("{\"type\":\"ephemeral\"}"));
}

static void set_tools(cJSON *json, const cJSON *offered)
{
    cJSON *tools = offered && offered->child ? json_set(json, "tools", json_new_array()) : NULL;
    for (const cJSON *tool = tools ? offered->child : NULL; tool; tool = tool->next) {
        cJSON *item = json_set(tools, NULL, json_new_object());
        json_set_string(item, "name", json_text(tool, "name"));
        json_set_string(item, "description", json_string(tool, "description"));
        json_set(item, "input_schema", json_copy(json_get(tool, "parameters")));
    }
}

static cJSON *add_message(cJSON *messages, const char *role)
{
    cJSON *message = json_set(messages, NULL, json_new_object());
    json_set_string(message, "role", role);
    return json_set(message, "content", json_new_array());
}

/* A blank text block is an error. */
static cJSON *add_text(cJSON *blocks, struct view text)
{
    cJSON *block = echo_typed(blocks, "text");
    json_set_view(block, "text", view_trim(text).len > 0 ? text : VIEW("(empty)"));
    return block;
}

static void add_call(cJSON *blocks, const struct model_request *request, size_t index, size_t number)
{
    const struct call *call = &request->history->entries[index].calls[number];
    cJSON *block = echo_typed(blocks, "tool_use");
    echo_call_id(block, "id", request, index, number);
    json_set_string(block, "name", echo_name(call));
    json_set_raw(block, "input", echo_arguments(call));
}

static void add_answer(cJSON *blocks, const struct model_request *request, size_t index)
{
    const struct entry *entry = &request->history->entries[index];
    struct json_cursor kept = json_cursor_of(echo_opaque(request, entry, &entry->opaque));
    size_t calls = 0;
    bool said = false;
    for (struct view block; json_cursor_next(&kept, NULL, &block);) {
        struct view type = json_raw_member(block, "type");
        said |= json_raw_is(type, "text");
        if (!json_raw_is(type, "tool_use"))
            json_set_raw(blocks, NULL, block);
        else if (calls < entry->call_count)
            add_call(blocks, request, index, calls++);
    }
    if (!said && (view_trim(buf_view(&entry->text)).len > 0 || entry->call_count == 0))
        add_text(blocks, buf_view(&entry->text));
    while (calls < entry->call_count)
        add_call(blocks, request, index, calls++);
}

static void add_result(cJSON *blocks, const struct model_request *request, size_t index)
{
    const struct entry *entry = &request->history->entries[index];
    cJSON *block = echo_typed(blocks, "tool_result");
    echo_result_id(block, "tool_use_id", request, index);
    json_set_view(block, "content", buf_view(&entry->text));
    if (entry->failed)
        json_set_bool(block, "is_error", true);
}

static void set_conversation(cJSON *json, const struct model_request *request)
{
    cJSON *messages = json_new_array();
    cJSON *results = NULL; /* those of one answer share a message */
    for (size_t i = 0; i < request->history->count; i++) {
        const struct entry *entry = &request->history->entries[i];
        if (entry->kind == ENTRY_RESULT) {
            results = results ? results : add_message(messages, "user");
            add_result(results, request, i);
            continue;
        }
        results = NULL;
        /* A mark of its own keeps the tools and the system prompt cached when the conversation starts over. */
        if (entry->kind == ENTRY_SYSTEM)
            mark_for_cache(add_text(json_set(json, "system", json_new_array()), buf_view(&entry->text)));
        else if (entry->kind == ENTRY_ASSISTANT)
            add_answer(add_message(messages, "assistant"), request, i);
        else
            add_text(add_message(messages, "user"), buf_view(&entry->text));
    }
    json_set(json, "messages", messages);
}

void messages_write_request(struct buf *out, const struct model_request *request)
{
    AUTO_JSON cJSON *json = json_new_object();
    int64_t max_tokens = request->max_output > 0 ? request->max_output : DEFAULT_MAX_TOKENS;
    json_set_string(json, "model", request->model);
    json_set_bool(json, "stream", true);
    json_set_integer(json, "max_tokens", max_tokens);
    mark_for_cache(json);
    set_thinking(json, request, max_tokens);
    set_tools(json, request->tools);
    set_conversation(json, request);
    json_write(out, json);
}
