#include "tools/providers/chat_reasoning.h"

#include "core/base/json_raw.h"
#include "tools/providers/raw.h"

enum { DETAIL_MAX_MEMBERS = 32 };

void chat_reasoning_free(struct chat_reasoning *reasoning)
{
    buf_free(&reasoning->text);
    buf_free(&reasoning->details);
    buf_free(&reasoning->open_text);
    json_free_variable(&reasoning->open);
}

static void close_detail(struct chat_reasoning *reasoning)
{
    if (!reasoning->open)
        return;
    json_set_view(reasoning->open, reasoning->open_field, buf_view(&reasoning->open_text));
    buf_append_string(&reasoning->details, reasoning->details.len > 0 ? "," : "");
    json_write(&reasoning->details, reasoning->open);
    json_free_variable(&reasoning->open);
    buf_truncate(&reasoning->open_text, 0);
}

/* A later piece brings the signature, so its members win, unless they are blank. */
static void merge_members(cJSON *detail, struct view piece)
{
    struct json_cursor cursor = json_cursor_of(piece);
    for (struct view key, value; json_cursor_next(&cursor, &key, &value);) {
        AUTO_BUF struct buf name = {0};
        json_unquote(&name, key);
        bool blank = !raw_present(value) || view_is(value, "\"\"");
        if (json_get(detail, buf_string(&name)) ? !blank : cJSON_GetArraySize(detail) < DETAIL_MAX_MEMBERS)
            json_set_raw(detail, buf_string(&name), value);
    }
}

/* Text and summaries come in pieces. Any other detail is whole, and is kept byte for byte. */
static void add_detail(struct chat_reasoning *reasoning, struct view piece)
{
    struct view type = json_raw_member(piece, "type");
    const char *field = json_raw_is(type, "reasoning.text")      ? "text"
                        : json_raw_is(type, "reasoning.summary") ? "summary"
                                                                 : NULL;
    int64_t index = raw_count(piece, "index", -1);
    if (!string_equal(field, reasoning->open_field) || index != reasoning->open_index)
        close_detail(reasoning);
    if (!field) {
        buf_append_string(&reasoning->details, reasoning->details.len > 0 ? "," : "");
        buf_append(&reasoning->details, piece);
        return;
    }
    if (!reasoning->open)
        reasoning->open = json_new_object();
    reasoning->open_field = field;
    reasoning->open_index = index;
    merge_members(reasoning->open, piece);
    raw_append_string(&reasoning->open_text, piece, field);
}

static void add_thinking_parts(struct chat_reasoning *reasoning, struct view content)
{
    struct json_cursor parts = json_cursor_of(content);
    for (struct view part; json_cursor_next(&parts, NULL, &part);) {
        struct json_cursor thoughts = json_cursor_of(json_raw_member(part, "thinking"));
        for (struct view thought; json_cursor_next(&thoughts, NULL, &thought);)
            if (raw_append_string(&reasoning->text, thought, "text"))
                reasoning->form = REASONING_PARTS;
    }
}

struct view chat_reasoning_add(struct chat_reasoning *reasoning, struct view delta)
{
    size_t before = reasoning->text.len;
    if (raw_append_string(&reasoning->text, delta, "reasoning_content"))
        reasoning->form = REASONING_CONTENT;
    /* A server that sends both names sends the same text under each. */
    if (reasoning->text.len == before && raw_append_string(&reasoning->text, delta, "reasoning") &&
        reasoning->text.len > before)
        reasoning->form = REASONING_PLAIN;
    add_thinking_parts(reasoning, json_raw_member(delta, "content"));
    struct json_cursor details = json_cursor_of(json_raw_member(delta, "reasoning_details"));
    for (struct view piece; json_cursor_next(&details, NULL, &piece);)
        add_detail(reasoning, piece);
    return view_from(buf_view(&reasoning->text), before);
}

static void add_text_part(cJSON *parts, struct view text)
{
    cJSON *part = json_set(parts, NULL, json_new_object());
    json_set_string(part, "type", "text");
    json_set_view(part, "text", text);
}

void chat_reasoning_write(struct buf *out, struct chat_reasoning *reasoning, struct view said)
{
    AUTO_JSON cJSON *json = json_new_object();
    struct view text = buf_view(&reasoning->text);
    close_detail(reasoning);
    if (reasoning->details.len > 0) {
        AUTO_FREE char *list = string_format("[%s]", buf_string(&reasoning->details));
        json_set_raw(json, "reasoning_details", view_of(list));
    } else if (reasoning->form == REASONING_PLAIN) {
        json_set_view(json, "reasoning", text);
    }
    if (reasoning->form == REASONING_CONTENT)
        json_set_view(json, "reasoning_content", text);
    if (reasoning->form == REASONING_PARTS) {
        cJSON *parts = json_set(json, "content", json_new_array());
        cJSON *thinking = json_set(parts, NULL, json_new_object());
        json_set_string(thinking, "type", "thinking");
        add_text_part(json_set(thinking, "thinking", json_new_array()), text);
        if (said.len > 0)
            add_text_part(parts, said);
    }
    if (json->child)
        json_write(out, json);
}
