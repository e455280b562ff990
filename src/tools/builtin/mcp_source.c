#include "tools/builtin/mcp_source.h"

#include "core/base/excerpt.h"
#include "core/base/json_raw.h"

#define MAX_RESULT KIB(50)

/* The schema stays text, so that its numbers are kept. Several APIs insist on `type` and `properties`. */
static void set_parameters(cJSON *tool, struct view schema)
{
    AUTO_BUF struct buf text = {0};
    buf_append_string(&text, "{\"type\":\"object\"");
    if (json_raw_member(schema, "properties").len == 0)
        buf_append_string(&text, ",\"properties\":{}");
    struct json_cursor cursor = json_cursor_of(schema);
    for (struct view key, value; cursor.object && json_cursor_next(&cursor, &key, &value);)
        if (!json_raw_is(key, "type") && !json_raw_is(key, "$schema"))
            buf_format(&text, ",%.*s:%.*s", VIEW_ARGS(key), VIEW_ARGS(value));
    buf_append_byte(&text, '}');
    json_set_raw(tool, "parameters", buf_view(&text));
}

static bool mcp_source_offer(cJSON *tools, const struct tool_context *context, struct error *err)
{
    AUTO_JSON cJSON *request = message_new("mcp_tools");
    AUTO_MESSAGE struct message reply = {0};
    if (!context->request(context->gate, &reply, request, VIEW(""), err))
        return false;
    struct json_cursor cursor = json_cursor_of(buf_view(&reply.body));
    for (struct view label, definition; json_cursor_next(&cursor, &label, &definition);) {
        AUTO_BUF struct buf name = {0};
        AUTO_BUF struct buf description = {0};
        json_unquote(&name, label);
        if (!json_unquote(&description, json_raw_member(definition, "description")) || description.len == 0)
            json_unquote(&description, json_raw_member(definition, "name"));
        cJSON *tool = json_set(tools, NULL, json_new_object());
        json_set_view(tool, "name", buf_view(&name));
        json_set_view(tool, "description", buf_view(&description));
        set_parameters(tool, json_raw_member(definition, "inputSchema"));
    }
    return true;
}

/* True if it was text. */
static bool write_block(struct buf *out, struct view block)
{
    struct view resource = json_raw_member(block, "resource");
    struct view holder = resource.len ? resource : block;
    struct view text = json_raw_member(holder, "text");
    if (!resource.len && json_unquote(out, text))
        return true;
    static const char *const facts[] = {"uri", "name", "mimeType", "description"};
    buf_append_byte(out, '[');
    json_unquote(out, json_raw_member(block, "type"));
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        struct view fact = json_raw_member(holder, facts[i]);
        buf_append_string(out, view_starts(fact, "\"") ? " " : "");
        json_unquote(out, fact);
    }
    bool binary = json_raw_member(holder, "data").len || json_raw_member(holder, "blob").len;
    buf_format(out, "%s]%s", binary ? ", not shown" : "", text.len ? "\n" : "");
    return json_unquote(out, text);
}

void mcp_result_write(struct buf *out, struct view result)
{
    AUTO_BUF struct buf text = {0};
    bool has_text = false;
    struct json_cursor cursor = json_cursor_of(json_raw_member(result, "content"));
    for (struct view block; json_cursor_next(&cursor, NULL, &block);) {
        buf_append_string(&text, text.len ? "\n" : "");
        has_text = write_block(&text, block) || has_text;
    }
    /* A server that gives both repeats the structure in the text. */
    struct view structured = json_raw_member(result, "structuredContent");
    if (!has_text && structured.len)
        buf_format(&text, "%s%.*s", text.len ? "\n" : "", VIEW_ARGS(structured));
    AUTO_EXCERPT struct excerpt excerpt = {.cap = MAX_RESULT};
    excerpt_add(&excerpt, buf_view(&text));
    excerpt_write(out, &excerpt);
}

static bool mcp_source_run(struct buf *out, const struct tool_context *context, struct view arguments,
                           struct error *err)
{
    AUTO_JSON cJSON *request = message_new("mcp_call");
    AUTO_MESSAGE struct message reply = {0};
    if (!context->request(context->gate, &reply, request, view_trim(arguments).len ? arguments : VIEW("{}"), err))
        return false;
    struct view result = buf_view(&reply.body);
    if (!json_validate(result, err))
        return error_prefix(err, "the result is not valid JSON");
    mcp_result_write(out, result);
    return !view_is(json_raw_member(result, "isError"), "true") || error_set(err, ERROR_FAILED, "the tool reports:");
}

const struct tool_source mcp_tool_source = {.prefix = "mcp__", .offer = mcp_source_offer, .run = mcp_source_run};
