#include "core/gate/model_check.h"

#include "core/base/json_text.h"

/* An allow-list, because providers keep adding members that search the web or route to another model. */
static const char *const members[] = {
    "model",  "messages",       "tools",      "tool_choice",           "parallel_tool_calls",
    "stream", "stream_options", "max_tokens", "max_completion_tokens", "reasoning_effort",
};

static bool is_known(struct view key)
{
    for (size_t i = 0; i < COUNT_OF(members); i++)
        if (json_raw_is(key, members[i]))
            return true;
    return false;
}

bool model_check(struct view body, const char *model, struct error *err)
{
    if (!json_validate(body, err))
        return error_prefix(err, "the model request is not valid JSON");
    if (!json_raw_is(json_raw_member(body, "model"), model))
        return error_set(err, ERROR_DENIED, "the request does not name the configured model, %s", model);
    struct view key;
    struct view value;
    for (struct json_cursor cursor = json_cursor_of(body); json_cursor_next(&cursor, &key, &value);)
        if (!is_known(key))
            return error_set(err, ERROR_DENIED, "a model request may not hold %.*s", VIEW_ARGS(view_slice(key, 0, 64)));
    struct view tools = json_raw_member(body, "tools");
    if (tools.len > 0 && !view_starts(tools, "["))
        return error_set(err, ERROR_DENIED, "a model request's tools must be a list");
    for (struct json_cursor cursor = json_cursor_of(tools); json_cursor_next(&cursor, NULL, &value);)
        if (!json_raw_is(json_raw_member(value, "type"), "function"))
            return error_set(err, ERROR_DENIED, "a model request may not offer a tool that the provider runs");
    return true;
}
