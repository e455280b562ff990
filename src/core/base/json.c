#include "core/base/json.h"

#include "core/base/utf8.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define LARGEST_EXACT 9007199254740992.0

/* With validated input, cJSON fails only for want of memory. */
static cJSON *json_require(cJSON *json)
{
    if (!json)
        abort();
    return json;
}

void json_free_variable(cJSON **json)
{
    cJSON_Delete(*json);
    *json = NULL;
}

bool json_parse(cJSON **json, struct view text, struct error *err)
{
    if (!json_validate(text, err))
        return false;
    *json = json_require(cJSON_ParseWithLength(text.data, text.len));
    return true;
}

bool json_parse_object(cJSON **json, struct view text, struct error *err)
{
    if (!json_parse(json, text, err))
        return false;
    if (cJSON_IsObject(*json))
        return true;
    json_free_variable(json);
    return error_set(err, ERROR_INVALID, "expected a JSON object");
}

static bool json_is_whole(double value)
{
    return value >= -LARGEST_EXACT && value <= LARGEST_EXACT && (double)(int64_t)value == value;
}

static void json_write_number(struct buf *out, double value)
{
    if (json_is_whole(value)) {
        buf_format(out, "%" PRId64, (int64_t)value);
    } else if (!isfinite(value)) {
        buf_append_string(out, "null");
    } else {
        AUTO_FREE char *brief = string_format("%.15g", value);
        buf_format(out, "%.*g", strtod(brief, NULL) == value ? 15 : 17, value);
    }
}

static void json_write_container(struct buf *out, const cJSON *json)
{
    bool object = cJSON_IsObject(json);
    buf_append_byte(out, object ? '{' : '[');
    for (const cJSON *item = json->child; item; item = item->next) {
        if (object) {
            json_quote(out, view_of(item->string));
            buf_append_byte(out, ':');
        }
        json_write(out, item);
        if (item->next)
            buf_append_byte(out, ',');
    }
    buf_append_byte(out, object ? '}' : ']');
}

void json_write(struct buf *out, const cJSON *json)
{
    if (cJSON_IsString(json))
        json_quote(out, view_of(json->valuestring));
    else if (cJSON_IsNumber(json))
        json_write_number(out, json->valuedouble);
    else if (cJSON_IsObject(json) || cJSON_IsArray(json))
        json_write_container(out, json);
    else if (cJSON_IsRaw(json))
        buf_append_string(out, json->valuestring);
    else if (cJSON_IsBool(json))
        buf_append_string(out, cJSON_IsTrue(json) ? "true" : "false");
    else
        buf_append_string(out, "null");
}

cJSON *json_get(const cJSON *object, const char *name)
{
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, name) : NULL;
}

cJSON *json_array(const cJSON *object, const char *name)
{
    cJSON *member = json_get(object, name);
    return cJSON_IsArray(member) ? member : NULL;
}

const char *json_string(const cJSON *object, const char *name)
{
    return cJSON_GetStringValue(json_get(object, name));
}

const char *json_text(const cJSON *object, const char *name)
{
    const char *text = json_string(object, name);
    return text ? text : "";
}

bool json_is(const cJSON *object, const char *name, const char *text)
{
    return string_equal(json_string(object, name), text);
}

bool json_true(const cJSON *object, const char *name)
{
    return cJSON_IsTrue(json_get(object, name));
}

double json_number(const cJSON *object, const char *name, double fallback)
{
    const cJSON *member = json_get(object, name);
    return member && cJSON_IsNumber(member) && isfinite(member->valuedouble) ? member->valuedouble : fallback;
}

int64_t json_integer(const cJSON *object, const char *name, int64_t fallback)
{
    double value = json_number(object, name, NAN);
    return json_is_whole(value) ? (int64_t)value : fallback;
}

void json_strings(struct strings *out, const cJSON *object, const char *name)
{
    const cJSON *list = json_array(object, name);
    for (const cJSON *item = list ? list->child : NULL; item; item = item->next)
        if (cJSON_IsString(item))
            strings_add(out, item->valuestring);
}

cJSON *json_new_object(void)
{
    return json_require(cJSON_CreateObject());
}

cJSON *json_new_array(void)
{
    return json_require(cJSON_CreateArray());
}

cJSON *json_copy(const cJSON *json)
{
    return json_require(json ? cJSON_Duplicate(json, true) : cJSON_CreateNull());
}

cJSON *json_set(cJSON *parent, const char *name, cJSON *value)
{
    json_require(value);
    if (name)
        cJSON_DeleteItemFromObjectCaseSensitive(parent, name);
    if (!(name ? cJSON_AddItemToObject(parent, name, value) : cJSON_AddItemToArray(parent, value)))
        abort();
    return value;
}

void json_set_string(cJSON *parent, const char *name, const char *text)
{
    if (text)
        json_set(parent, name, cJSON_CreateString(text));
}

void json_set_view(cJSON *parent, const char *name, struct view text)
{
    AUTO_BUF struct buf repaired = {0};
    utf8_repair(&repaired, text);
    json_set_string(parent, name, buf_string(&repaired));
}

void json_set_integer(cJSON *parent, const char *name, int64_t value)
{
    json_set_number(parent, name, (double)value);
}

void json_set_number(cJSON *parent, const char *name, double value)
{
    json_set(parent, name, cJSON_CreateNumber(value));
}

void json_set_bool(cJSON *parent, const char *name, bool value)
{
    json_set(parent, name, cJSON_CreateBool(value));
}

void json_set_strings(cJSON *parent, const char *name, const struct strings *list)
{
    cJSON *array = json_set(parent, name, json_new_array());
    for (size_t i = 0; i < list->count; i++)
        json_set_string(array, NULL, list->items[i]);
}

void json_set_raw(cJSON *parent, const char *name, struct view value)
{
    AUTO_FREE char *text = view_copy(value);
    json_set(parent, name, cJSON_CreateRaw(text));
}

void json_copy_members(cJSON *to, const cJSON *from, const char *const *names)
{
    for (; *names; names++)
        if (json_get(from, *names))
            json_set(to, *names, json_copy(json_get(from, *names)));
}
