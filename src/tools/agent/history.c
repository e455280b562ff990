#include "tools/agent/history.h"

#include "core/base/json.h"

#include <stdlib.h>

static const char *const role_names[] = {[ENTRY_SYSTEM] = "system",
                                         [ENTRY_USER] = "user",
                                         [ENTRY_ASSISTANT] = "assistant",
                                         [ENTRY_RESULT] = "result",
                                         [ENTRY_INTERJECTION] = "interjection",
                                         [ENTRY_SUMMARY] = "summary"};

void history_entry_free(struct entry *entry)
{
    for (size_t i = 0; i < entry->call_count; i++) {
        buf_free(&entry->calls[i].id);
        buf_free(&entry->calls[i].name);
        buf_free(&entry->calls[i].arguments);
        buf_free(&entry->calls[i].opaque);
    }
    free(entry->calls);
    buf_free(&entry->text);
    buf_free(&entry->opaque);
    buf_free(&entry->source);
    buf_free(&entry->call_id);
    *entry = (struct entry){0};
}

static void set_unless_empty(cJSON *json, const char *name, const struct buf *text)
{
    if (text->len > 0)
        json_set_view(json, name, buf_view(text));
}

void history_entry_write(struct buf *out, const struct entry *entry)
{
    AUTO_JSON cJSON *json = json_new_object();
    json_set_integer(json, "version", HISTORY_VERSION);
    json_set_string(json, "role", role_names[entry->kind]);
    json_set_view(json, "text", buf_view(&entry->text));
    set_unless_empty(json, "source", &entry->source);
    set_unless_empty(json, "opaque", &entry->opaque);
    set_unless_empty(json, "call_id", &entry->call_id);
    if (entry->kind == ENTRY_RESULT)
        json_set_bool(json, "ok", !entry->failed);
    cJSON *calls = entry->call_count > 0 ? json_set(json, "calls", json_new_array()) : NULL;
    for (size_t i = 0; i < entry->call_count; i++) {
        cJSON *call = json_set(calls, NULL, json_new_object());
        json_set_view(call, "id", buf_view(&entry->calls[i].id));
        json_set_view(call, "name", buf_view(&entry->calls[i].name));
        json_set_view(call, "arguments", buf_view(&entry->calls[i].arguments));
        set_unless_empty(call, "opaque", &entry->calls[i].opaque);
    }
    json_write(out, json);
}

bool history_entry_read(struct entry *entry, const cJSON *json, struct error *err)
{
    size_t kind = 0;
    while (kind < COUNT_OF(role_names) && !json_is(json, "role", role_names[kind]))
        kind++;
    if (kind == COUNT_OF(role_names))
        return error_set(err, ERROR_INVALID, "an entry has the role \"%.40s\"; a newer Holdfast may have written it",
                         json_text(json, "role"));
    entry->kind = (enum entry_kind)kind;
    entry->failed = entry->kind == ENTRY_RESULT && !json_true(json, "ok");
    buf_append_string(&entry->text, json_text(json, "text"));
    buf_append_string(&entry->source, json_text(json, "source"));
    buf_append_string(&entry->opaque, json_text(json, "opaque"));
    buf_append_string(&entry->call_id, json_text(json, "call_id"));
    const cJSON *calls = json_array(json, "calls");
    const cJSON *stored;
    cJSON_ArrayForEach(stored, calls) {
        struct call *call = ARRAY_PUSH(entry->calls, entry->call_count);
        buf_append_string(&call->id, json_text(stored, "id"));
        buf_append_string(&call->name, json_text(stored, "name"));
        buf_append_string(&call->arguments, json_text(stored, "arguments"));
        buf_append_string(&call->opaque, json_text(stored, "opaque"));
    }
    return true;
}

void agent_history_free(struct history *history)
{
    for (size_t i = 0; i < history->count; i++)
        history_entry_free(&history->entries[i]);
    free(history->entries);
    *history = (struct history){0};
}

static bool has_own_id(const struct entry *entry, size_t index)
{
    struct view id = buf_view(&entry->calls[index].id);
    for (size_t i = 0; i < index; i++)
        if (view_equal(buf_view(&entry->calls[i].id), id))
            return false;
    return id.len > 0;
}

const struct entry *history_append(struct history *history, struct entry *entry)
{
    for (size_t i = 0; i < entry->call_count; i++) {
        /* Numbered by where the result will stand. Mistral takes only nine letters and digits. */
        for (size_t number = history->count + 1 + i; !has_own_id(entry, i); number++) {
            buf_truncate(&entry->calls[i].id, 0);
            buf_format(&entry->calls[i].id, "hf%07zu", number);
        }
    }
    struct entry *added = ARRAY_PUSH(history->entries, history->count);
    *added = *entry;
    *entry = (struct entry){0};
    return added;
}

void history_keep(struct history *history, int64_t count)
{
    while (history->count > 1 && (int64_t)history->count > count)
        history_entry_free(&history->entries[--history->count]);
}

void history_rewind(struct history *history, struct buf *out, int64_t turns)
{
    size_t keep = history->count;
    while (turns > 0 && keep > 1)
        turns -= history->entries[--keep].kind == ENTRY_USER;
    history_keep(history, (int64_t)keep);
    AUTO_JSON cJSON *json = json_new_object();
    json_set_integer(json, "version", HISTORY_VERSION);
    json_set_string(json, "role", "rewind");
    json_set_integer(json, "keep", (int64_t)history->count);
    json_write(out, json);
}

size_t history_size(const struct history *history)
{
    size_t size = 0;
    for (size_t i = 0; i < history->count; i++) {
        const struct entry *entry = &history->entries[i];
        size += entry->text.len;
        for (size_t call = 0; call < entry->call_count; call++)
            size += entry->calls[call].arguments.len;
    }
    return size;
}
