#include "tools/agent/recall.h"

#include <stdlib.h>

void recall_forget(struct agent *agent)
{
    agent_history_free(&agent->history);
    map_free(&agent->seen, free);
    context_forget(&agent->context);
    json_free_variable(&agent->tools);
    string_replace(&agent->told_mode, NULL);
    agent->fill = (struct fill){0};
}

void recall_tools(struct agent *agent)
{
    json_free_variable(&agent->tools);
    if (!json_parse(&agent->tools, buf_view(&agent->history.entries[0].opaque), NULL))
        agent->tools = json_new_array();
}

/* The first call of the last answer that has no result, or NULL. */
static const struct call *open_call(const struct history *history)
{
    size_t end = history->count;
    while (end > 0 && history->entries[end - 1].kind == ENTRY_RESULT)
        end--;
    size_t answered = history->count - end;
    return end > 0 && answered < history->entries[end - 1].call_count ? &history->entries[end - 1].calls[answered]
                                                                      : NULL;
}

bool recall_next_missing(struct entry *entry, const struct history *history)
{
    const struct call *call = open_call(history);
    enum entry_kind last = history->count ? history->entries[history->count - 1].kind : ENTRY_SYSTEM;
    if (call) {
        *entry = (struct entry){.kind = ENTRY_RESULT, .failed = true};
        buf_append(&entry->call_id, buf_view(&call->id));
        buf_append_string(&entry->text, "Error (interrupted): Holdfast ended before this call had a result, and has "
                                        "not run it again. It may have taken effect, so check before repeating it.");
    } else if (last == ENTRY_USER || last == ENTRY_INTERJECTION || last == ENTRY_RESULT) {
        *entry = (struct entry){.kind = ENTRY_ASSISTANT};
        buf_append_string(&entry->text, "[Holdfast: the run ended during this turn.]");
    }
    return entry->text.len > 0;
}

static bool recall_apply(struct agent *agent, const cJSON *json, struct error *err)
{
    struct history *history = &agent->history;
    AUTO_ENTRY struct entry entry = {0};
    if (json_integer(json, "version", 0) != HISTORY_VERSION)
        return error_set(err, ERROR_INVALID, "an entry is not of version %d; a newer Holdfast may have written it",
                         HISTORY_VERSION);
    if (json_is(json, "role", "rewind")) {
        history_keep(history, json_integer(json, "keep", INT64_MAX));
        return true;
    }
    if (!history_entry_read(&entry, json, err))
        return false;
    if ((entry.kind == ENTRY_SYSTEM) != (history->count == 0))
        return error_set(err, ERROR_INVALID, "its system prompt is missing or repeated");
    /* A full disk can leave holes in a journal, and every call must still have exactly one result. */
    if (entry.kind == ENTRY_RESULT && !open_call(history))
        return true;
    for (struct entry lost = {0}; entry.kind != ENTRY_RESULT && open_call(history);)
        if (recall_next_missing(&lost, history))
            history_append(history, &lost);
    history_append(history, &entry);
    if (history->count == 1)
        recall_tools(agent);
    return true;
}

void recall_entry(struct agent *agent, struct view body)
{
    AUTO_JSON cJSON *json = NULL;
    struct error err;
    if (json_parse_object(&json, body, &err) && recall_apply(agent, json, &err))
        return;
    error_format_prefix(&err, "cannot resume the conversation");
    AUTO_JSON cJSON *fail = message_new("fail");
    message_set_error(fail, &err);
    link_send(&agent->link, fail, VIEW(""));
    /* The gate reads that once it has sent the rest. No turn may run on half a conversation meanwhile. */
    AUTO_MESSAGE struct message ignored = {0};
    while (link_await_turn(&agent->link, &ignored))
        continue;
}
