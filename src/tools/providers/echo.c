#include "tools/providers/echo.h"

#include <string.h>

static bool is_own(const struct model_request *request, const struct entry *entry)
{
    return view_is(buf_view(&entry->source), request->source);
}

struct view echo_opaque(const struct model_request *request, const struct entry *entry, const struct buf *opaque)
{
    bool usable = opaque->len > 0 && is_own(request, entry) && json_validate(buf_view(opaque), NULL);
    return usable ? buf_view(opaque) : VIEW("");
}

const char *echo_name(const struct call *call)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
    const char *name = buf_string(&call->name);
    return call->name.len > 0 && call->name.len <= 64 && strspn(name, allowed) == call->name.len ? name
                                                                                                 : "invalid_name";
}

struct view echo_arguments(const struct call *call)
{
    struct view arguments = buf_view(&call->arguments);
    if (!view_starts(view_trim(arguments), "{") || !json_validate(arguments, NULL))
        return VIEW("{}");
    /* Messages embeds them five levels down, where they must still be within the limit on nesting. */
    AUTO_FREE char *embedded = string_format("[[[[[%.*s]]]]]", VIEW_ARGS(arguments));
    return json_validate(view_of(embedded), NULL) ? arguments : VIEW("{}");
}

void echo_call_id(cJSON *json, const char *name, const struct model_request *request, size_t index, size_t call)
{
    const struct entry *entry = &request->history->entries[index];
    AUTO_FREE char *place = string_format("c%05zx%03zu", index, call);
    bool own = call < entry->call_count && is_own(request, entry);
    json_set_view(json, name, own ? buf_view(&entry->calls[call].id) : view_of(place));
}

void echo_result_id(cJSON *json, const char *name, const struct model_request *request, size_t index)
{
    size_t asker = index;
    while (asker > 0 && request->history->entries[asker].kind == ENTRY_RESULT)
        asker--;
    echo_call_id(json, name, request, asker, index - asker - 1);
}

cJSON *echo_typed(cJSON *list, const char *type)
{
    cJSON *item = json_set(list, NULL, json_new_object());
    json_set_string(item, "type", type);
    return item;
}
