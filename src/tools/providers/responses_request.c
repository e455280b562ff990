#include "tools/providers/responses.h"

#include "core/base/json_raw.h"
#include "tools/providers/echo.h"
#include "tools/providers/raw.h"

/* A model that does not reason refuses the whole member, so it is sent only when asked for. */
static void set_reasoning(cJSON *json, const struct model_request *request)
{
    bool has_effort = request->effort && *request->effort;
    if (!has_effort && !string_equal(request->thinking, "adaptive"))
        return;
    cJSON *reasoning = json_set(json, "reasoning", json_new_object());
    if (has_effort)
        json_set_string(reasoning, "effort", request->effort);
    if (!string_equal(request->effort, "none") && !string_equal(request->thinking, "none"))
        json_set_string(reasoning, "summary", "auto");
}

static void set_tools(cJSON *json, const cJSON *offered)
{
    cJSON *tools = offered && offered->child ? json_set(json, "tools", json_new_array()) : NULL;
    for (const cJSON *tool = tools ? offered->child : NULL; tool; tool = tool->next) {
        cJSON *item = json_set(tools, NULL, json_copy(tool));
        json_set_string(item, "type", "function");
        /* Strict mode would make every optional parameter a required one. */
        json_set_bool(item, "strict", false);
    }
}

static void add_text(cJSON *input, const struct entry *entry)
{
    bool answer = entry->kind == ENTRY_ASSISTANT;
    cJSON *message = echo_typed(input, "message");
    json_set_string(message, "role", answer ? "assistant" : "user");
    cJSON *part = echo_typed(json_set(message, "content", json_new_array()), answer ? "output_text" : "input_text");
    json_set_view(part, "text", buf_view(&entry->text));
    if (answer)
        json_set(part, "annotations", json_new_array());
}

static cJSON *add_call(cJSON *input, const struct model_request *request, size_t index, size_t number)
{
    const struct call *call = &request->history->entries[index].calls[number];
    cJSON *item = echo_typed(input, "function_call");
    echo_call_id(item, "call_id", request, index, number);
    json_set_string(item, "name", echo_name(call));
    json_set_view(item, "arguments", echo_arguments(call));
    return item;
}

static void add_answer(cJSON *input, const struct model_request *request, size_t index)
{
    const struct entry *entry = &request->history->entries[index];
    struct json_cursor kept = json_cursor_of(echo_opaque(request, entry, &entry->opaque));
    size_t calls = 0;
    bool said = false;
    for (struct view item; json_cursor_next(&kept, NULL, &item);) {
        struct view type = json_raw_member(item, "type");
        said |= json_raw_is(type, "message");
        if (!json_raw_is(type, "function_call"))
            json_set_raw(input, NULL, item);
        else if (calls < entry->call_count)
            raw_copy_string(add_call(input, request, index, calls++), item, "id");
    }
    if (!said && entry->text.len > 0)
        add_text(input, entry);
    while (calls < entry->call_count)
        add_call(input, request, index, calls++);
}

static void add_result(cJSON *input, const struct model_request *request, size_t index)
{
    cJSON *item = echo_typed(input, "function_call_output");
    echo_result_id(item, "call_id", request, index);
    json_set_view(item, "output", buf_view(&request->history->entries[index].text));
}

static void set_conversation(cJSON *json, const struct model_request *request)
{
    cJSON *input = json_new_array();
    for (size_t i = 0; i < request->history->count; i++) {
        const struct entry *entry = &request->history->entries[i];
        if (entry->kind == ENTRY_SYSTEM)
            json_set_view(json, "instructions", buf_view(&entry->text));
        else if (entry->kind == ENTRY_ASSISTANT)
            add_answer(input, request, i);
        else if (entry->kind == ENTRY_RESULT)
            add_result(input, request, i);
        else
            add_text(input, entry);
    }
    json_set(json, "input", input);
}

void responses_write_request(struct buf *out, const struct model_request *request)
{
    AUTO_JSON cJSON *json = json_new_object();
    json_set_string(json, "model", request->model);
    json_set_bool(json, "stream", true);
    json_set_bool(json, "store", false);
    json_set_raw(json, "include", VIEW("[\"reasoning.encrypted_content\"]"));
    if (request->session_id && *request->session_id)
        json_set_string(json, "prompt_cache_key", request->session_id);
    if (request->max_output > 0)
        json_set_integer(json, "max_output_tokens", request->max_output);
    set_reasoning(json, request);
    set_tools(json, request->tools);
    set_conversation(json, request);
    json_write(out, json);
}
