#include "core/decide/audit/projection.h"

#include "core/base/digest.h"

#include <string.h>

/* No path is longer. The model chooses some names, and must not be able to put whole files in the log through them. */
enum { MAX_CLEAR_BYTES = 4096 };
/* A model's garbled call can have its arguments in the place of the tool's name. */
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

struct field {
    bool private;
    bool with_text;
    bool only_a_name;
    bool from_agent;
    struct view salt;
};

static cJSON *projection_summarise(const cJSON *value, const struct field *field)
{
    AUTO_BUF struct buf printed = {0};
    if (!cJSON_IsString(value))
        json_write(&printed, value);
    struct view text = cJSON_IsString(value) ? view_of(value->valuestring) : buf_view(&printed);
    struct hasher *hasher = hasher_new();
    hasher_add(hasher, field->salt);
    hasher_add(hasher, text);
    struct digest digest = hasher_finish(hasher);
    cJSON *summary = json_new_object();
    json_set_integer(summary, "bytes", (int64_t)text.len);
    json_set_string(summary, "digest", digest.hex);
    if (field->with_text)
        json_set_view(summary, "text", text);
    return summary;
}

/* An object or a list could hold members that nobody declared, and the agent is trusted with numbers alone. */
static bool may_stay_clear(const cJSON *value, const struct field *field)
{
    if (field->private)
        return false;
    if (field->only_a_name && cJSON_IsString(value) && value->valuestring[strspn(value->valuestring, NAME_LETTERS)])
        return false;
    if (cJSON_IsString(value))
        return !field->from_agent && strlen(value->valuestring) <= MAX_CLEAR_BYTES;
    return cJSON_IsNumber(value) || cJSON_IsBool(value) || cJSON_IsNull(value);
}

static void projection_copy_field(cJSON *to, const cJSON *from, struct view path, const struct field *field);

static void project_each(cJSON *to, const cJSON *from, struct view path, const struct field *field)
{
    cJSON *kept = to->child;
    for (const cJSON *item = from->child; item; item = item->next) {
        if (!kept)
            kept = json_set(to, NULL, json_new_object());
        projection_copy_field(kept, item, path, field);
        kept = kept->next;
    }
}

static void projection_copy_field(cJSON *to, const cJSON *from, struct view path, const struct field *field)
{
    struct view first = {0};
    view_split(&path, '.', &first);
    AUTO_FREE char *name = view_copy(first);
    const cJSON *value = json_get(from, name);
    if (!value)
        return;
    if (path.len == 0) {
        json_set(to, name, may_stay_clear(value, field) ? json_copy(value) : projection_summarise(value, field));
        return;
    }
    cJSON *kept = json_get(to, name);
    if (cJSON_IsArray(value))
        project_each(kept ? kept : json_set(to, name, json_new_array()), value, path, field);
    else if (cJSON_IsObject(value))
        projection_copy_field(kept ? kept : json_set(to, name, json_new_object()), value, path, field);
}

/* Adds the declared fields whose paths start with `below`, from the object at that path. */
static void projection_add_below(cJSON *record, const cJSON *event, const struct event_descriptor *descriptor,
                                 const char *below, struct view salt, bool full)
{
    struct view rest = view_of(descriptor->audited);
    for (struct view path; view_split(&rest, ' ', &path);) {
        struct field field = {.private = view_starts(path, "#") || view_starts(path, "+"),
                              .with_text = full && view_starts(path, "+"),
                              .only_a_name = view_starts(path, "?"),
                              .from_agent = descriptor->traits & EVENT_BY_AGENT,
                              .salt = salt};
        path = view_from(path, field.private || field.only_a_name ? 1 : 0);
        if (view_starts(path, below))
            projection_copy_field(record, event, view_from(path, strlen(below)), &field);
    }
}

void projection_add(cJSON *record, const cJSON *event, const struct event_descriptor *descriptor, struct view salt,
                    bool full)
{
    projection_add_below(record, event, descriptor, "", salt, full);
}

void projection_add_effect(cJSON *kept, const cJSON *effect, struct view salt, bool full)
{
    projection_add_below(kept, effect, event_descriptor(EVENT_DECISION), "effects.", salt, full);
}
