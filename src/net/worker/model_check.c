#include "net/worker/model_check.h"

#include "core/base/json_raw.h"
#include "core/base/json_text.h"
#include "core/base/utf8.h"
#include "net/worker/model_forms.h"

static bool check_object(struct view object, const struct member_form *form, struct error *err);

static bool model_check_refuse(struct view part, const char *where, struct error *err)
{
    return error_set(err, ERROR_DENIED, "a model request may not hold %.*s%s%s",
                     (int)utf8_floor(part, size_min(part.len, 64)), part.data, where ? " in " : "", where ? where : "");
}

static bool is_plain(struct view value)
{
    return !view_starts(value, "{") && !view_starts(value, "[");
}

bool model_check_schema(struct view schema, struct error *err)
{
    struct json_cursor cursor = json_cursor_of(schema);
    for (struct view key = {0}, value; json_cursor_next(&cursor, &key, &value);) {
        bool reference = cursor.object && (json_raw_is(key, "$ref") || json_raw_is(key, "$dynamicRef"));
        if (reference && view_starts(value, "\"") && !view_starts(value, "\"#"))
            return model_check_refuse(value, "a schema's reference", err);
        if (!model_check_schema(value, err))
            return false;
    }
    return true;
}

static bool check_choice(struct view object, const struct member_form *member, struct error *err)
{
    for (const struct member_form *const *form = member->forms; *form && view_starts(object, "{"); form++)
        if (!(*form)->only || view_is(json_raw_member(object, (*form)->name), (*form)->only))
            return check_object(object, *form, err);
    struct view type = json_raw_member(object, "type");
    return model_check_refuse(type.len > 0 ? type : VIEW("a value of that form"), member->name, err);
}

static bool check_list(struct view list, const struct member_form *member, struct error *err)
{
    if (!view_starts(list, "["))
        return error_set(err, ERROR_DENIED, "a model request's %s must be a list", member->name);
    struct json_cursor cursor = json_cursor_of(list);
    for (struct view item; json_cursor_next(&cursor, NULL, &item);)
        if (!check_choice(item, member, err))
            return false;
    return true;
}

static bool check_value(struct view value, const struct member_form *member, struct error *err)
{
    if (member->only)
        return view_is(value, member->only) || model_check_refuse(value, member->name, err);
    switch (member->value) {
    case VALUE_DATA:
        return true;
    case VALUE_SCHEMA:
        return model_check_schema(value, err);
    case VALUE_OBJECT:
        return check_choice(value, member, err);
    case VALUE_LIST:
        return check_list(value, member, err);
    case VALUE_PLAIN_OR_LIST:
        return is_plain(value) || check_list(value, member, err);
    case VALUE_PLAIN:
        break;
    }
    return is_plain(value) || model_check_refuse(VIEW("an object or a list"), member->name, err);
}

static bool check_object(struct view object, const struct member_form *form, struct error *err)
{
    struct json_cursor cursor = json_cursor_of(object);
    for (struct view key, value; json_cursor_next(&cursor, &key, &value);) {
        const struct member_form *member = form;
        while (member->name && !json_raw_is(key, member->name))
            member++;
        if (!member->name)
            return model_check_refuse(key, NULL, err);
        if (!check_value(value, member, err))
            return false;
    }
    for (const struct member_form *member = form; member->name; member++) {
        if (!member->required && !member->only)
            continue;
        struct view value = json_raw_member(object, member->name);
        if (value.len == 0 || view_is(value, "null") || view_is(value, "\"\""))
            return error_set(err, ERROR_DENIED, "a model request may not leave out %s", member->name);
    }
    return true;
}

bool model_check(struct view body, enum api api, const char *model, struct error *err)
{
    if (!json_validate(body, err))
        return error_prefix(err, "the model request is not valid JSON");
    if (!json_raw_is(json_raw_member(body, "model"), model))
        return error_set(err, ERROR_DENIED, "the request does not name the configured model, %s", model);
    return check_object(body, model_form_of(api), err);
}
