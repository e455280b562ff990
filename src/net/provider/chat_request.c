#include "net/provider/chat.h"

#include <string.h>

static const char *const role_names[] = {
    [ENTRY_SYSTEM] = "system", [ENTRY_USER] = "user", [ENTRY_ASSISTANT] = "assistant", [ENTRY_RESULT] = "tool"};

static void echo_opaque(cJSON *json, const struct buf *opaque)
{
    struct json_cursor cursor = json_cursor_of(buf_view(opaque));
    for (struct view key, value; json_cursor_next(&cursor, &key, &value);) {
        AUTO_BUF struct buf name = {0};
        if (json_unquote(&name, key))
            json_set_raw(json, buf_string(&name), value);
    }
}

static bool is_tool_name(const struct buf *name)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
    return name->len > 0 && name->len <= 64 && strspn(buf_string(name), allowed) == name->len;
}

/* Servers check the names and parse the arguments of earlier calls, so one bad call echoed as it came would fail every
 * later request. Its result tells the model what was wrong. */
static cJSON *describe_call(const struct call *call, bool same_source)
{
    struct view arguments = buf_view(&call->arguments);
    bool well_formed = view_starts(view_trim(arguments), "{") && json_validate(arguments, NULL);
    cJSON *json = json_new_object();
    json_set_view(json, "id", buf_view(&call->id));
    json_set_string(json, "type", "function");
    cJSON *function = json_set(json, "function", json_new_object());
    json_set_string(function, "name", is_tool_name(&call->name) ? buf_string(&call->name) : "invalid_name");
    json_set_view(function, "arguments", well_formed ? arguments : VIEW("{}"));
    if (same_source)
        echo_opaque(json, &call->opaque);
    return json;
}

static cJSON *describe_entry(const struct entry *entry, const char *source)
{
    bool same_source = view_is(buf_view(&entry->source), source);
    cJSON *json = json_new_object();
    json_set_string(json, "role", role_names[entry->kind]);
    if (entry->kind == ENTRY_RESULT)
        json_set_view(json, "tool_call_id", buf_view(&entry->call_id));
    if (entry->text.len == 0 && entry->call_count > 0)
        json_set_raw(json, "content", VIEW("null"));
    else
        json_set_view(json, "content", buf_view(&entry->text));
    cJSON *calls = entry->call_count > 0 ? json_set(json, "tool_calls", json_new_array()) : NULL;
    for (size_t i = 0; i < entry->call_count; i++)
        json_set(calls, NULL, describe_call(&entry->calls[i], same_source));
    if (same_source)
        echo_opaque(json, &entry->opaque);
    return json;
}

void chat_write_request(struct buf *out, const struct model_request *request)
{
    AUTO_JSON cJSON *json = json_new_object();
    json_set_string(json, "model", request->model);
    json_set_bool(json, "stream", true);
    json_set_bool(json_set(json, "stream_options", json_new_object()), "include_usage", true);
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
        json_set(messages, NULL, describe_entry(&request->history->entries[i], request->source));
    json_write(out, json);
}
