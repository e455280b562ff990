#include "tools/providers/chat.h"

#include "tools/providers/echo.h"

static const char *const role_names[] = {
    [ENTRY_SYSTEM] = "system", [ENTRY_USER] = "user", [ENTRY_ASSISTANT] = "assistant", [ENTRY_RESULT] = "tool"};

static void add_members(cJSON *json, struct view opaque)
{
    struct json_cursor cursor = json_cursor_of(opaque);
    for (struct view key, value; json_cursor_next(&cursor, &key, &value);) {
        AUTO_BUF struct buf name = {0};
        if (json_unquote(&name, key))
            json_set_raw(json, buf_string(&name), value);
    }
}

static cJSON *describe_call(const struct model_request *request, size_t index, size_t number)
{
    const struct entry *entry = &request->history->entries[index];
    const struct call *call = &entry->calls[number];
    cJSON *json = json_new_object();
    echo_call_id(json, "id", request, index, number);
    json_set_string(json, "type", "function");
    cJSON *function = json_set(json, "function", json_new_object());
    json_set_string(function, "name", echo_name(call));
    json_set_view(function, "arguments", echo_arguments(call));
    add_members(json, echo_opaque(request, entry, &call->opaque));
    return json;
}

static cJSON *describe_entry(const struct model_request *request, size_t index)
{
    const struct entry *entry = &request->history->entries[index];
    cJSON *json = json_new_object();
    json_set_string(json, "role", role_names[entry->kind]);
    if (entry->kind == ENTRY_RESULT)
        echo_result_id(json, "tool_call_id", request, index);
    if (entry->text.len == 0 && entry->call_count > 0)
        json_set_raw(json, "content", VIEW("null"));
    else
        json_set_view(json, "content", buf_view(&entry->text));
    cJSON *calls = entry->call_count > 0 ? json_set(json, "tool_calls", json_new_array()) : NULL;
    for (size_t i = 0; i < entry->call_count; i++)
        json_set(calls, NULL, describe_call(request, index, i));
    /* DeepSeek refuses any answer without the member, even one that Holdfast or another model wrote. */
    if (entry->kind == ENTRY_ASSISTANT && string_equal(request->provider, "deepseek"))
        json_set_string(json, "reasoning_content", "");
    add_members(json, echo_opaque(request, entry, &entry->opaque));
    return json;
}

static void set_options(cJSON *json, const struct model_request *request)
{
    /* Mistral reports usage unasked, and refuses to be asked. */
    if (!string_equal(request->provider, "mistral"))
        json_set_bool(json_set(json, "stream_options", json_new_object()), "include_usage", true);
    /* OpenAI's models refuse `max_tokens`; other servers ignore or refuse the newer members. */
    bool openai = string_equal(request->provider, "openai") || string_equal(request->provider, "azure");
    if (request->max_output > 0)
        json_set_integer(json, openai ? "max_completion_tokens" : "max_tokens", request->max_output);
    if (openai && request->session_id && *request->session_id)
        json_set_string(json, "prompt_cache_key", request->session_id);
    if (request->effort && *request->effort)
        json_set_string(json, "reasoning_effort", request->effort);
}

void chat_write_request(struct buf *out, const struct model_request *request)
{
    AUTO_JSON cJSON *json = json_new_object();
    json_set_string(json, "model", request->model);
    json_set_bool(json, "stream", true);
    set_options(json, request);
    /* An empty list of tools is an error at OpenAI. */
    if (request->tools && request->tools->child) {
        cJSON *tools = json_set(json, "tools", json_new_array());
        for (const cJSON *tool = request->tools->child; tool; tool = tool->next) {
            cJSON *item = json_set(tools, NULL, json_new_object());
            json_set_string(item, "type", "function");
            json_set(item, "function", json_copy(tool));
        }
    }
    cJSON *messages = json_set(json, "messages", json_new_array());
    for (size_t i = 0; i < request->history->count; i++)
        json_set(messages, NULL, describe_entry(request, i));
    json_write(out, json);
}
