#include "tools/agent/schema.h"

static const char *const type_names[] = {[PARAMETER_STRING] = "string",
                                         [PARAMETER_INTEGER] = "integer",
                                         [PARAMETER_BOOLEAN] = "boolean",
                                         [PARAMETER_STRINGS] = "array",
                                         [PARAMETER_INTEGERS] = "array"};

static const char *type_in_words(enum parameter_type type)
{
    return type == PARAMETER_STRINGS    ? "array of strings"
           : type == PARAMETER_INTEGERS ? "array of integers"
                                        : type_names[type];
}

cJSON *schema_describe(const struct tool *tool)
{
    cJSON *json = json_new_object();
    json_set_string(json, "name", tool->name);
    json_set_string(json, "description", tool->description);
    cJSON *schema = json_set(json, "parameters", json_new_object());
    json_set_string(schema, "type", "object");
    cJSON *properties = json_set(schema, "properties", json_new_object());
    AUTO_STRINGS struct strings required = {0};
    for (const struct parameter *parameter = tool->parameters; parameter->name; parameter++) {
        cJSON *property = json_set(properties, parameter->name, json_new_object());
        json_set_string(property, "type", type_names[parameter->type]);
        if (parameter->type == PARAMETER_STRINGS || parameter->type == PARAMETER_INTEGERS)
            json_set_string(json_set(property, "items", json_new_object()), "type",
                            parameter->type == PARAMETER_STRINGS ? "string" : "integer");
        json_set_string(property, "description", parameter->description);
        if (parameter->required)
            strings_add(&required, parameter->name);
    }
    if (required.count > 0)
        json_set_strings(schema, "required", &required);
    return json;
}

static bool is_list_of(const cJSON *list, cJSON_bool (*is_item)(const cJSON *item))
{
    for (const cJSON *item = list ? list->child : NULL; item; item = item->next)
        if (!is_item(item))
            return false;
    return list != NULL;
}

static bool has_type(const cJSON *arguments, const struct parameter *parameter)
{
    switch (parameter->type) {
    case PARAMETER_STRING:
        return json_string(arguments, parameter->name) != NULL;
    case PARAMETER_INTEGER:
        return json_integer(arguments, parameter->name, INT64_MIN) != INT64_MIN;
    case PARAMETER_STRINGS:
        return is_list_of(json_array(arguments, parameter->name), cJSON_IsString);
    case PARAMETER_INTEGERS:
        return is_list_of(json_array(arguments, parameter->name), cJSON_IsNumber);
    case PARAMETER_BOOLEAN:
        return cJSON_IsBool(json_get(arguments, parameter->name));
    }
    return false;
}

static bool is_parameter(const struct tool *tool, const char *name)
{
    for (const struct parameter *parameter = tool->parameters; parameter->name; parameter++)
        if (string_equal(parameter->name, name))
            return true;
    return false;
}

static bool check_arguments(const struct tool *tool, const cJSON *arguments, struct error *err)
{
    /* Ignoring one would do something other than what the model asked for. */
    for (const cJSON *member = arguments->child; member; member = member->next)
        if (!is_parameter(tool, member->string))
            return error_set(err, ERROR_INVALID, "there is no argument \"%.64s\"", member->string);
    for (const struct parameter *parameter = tool->parameters; parameter->name; parameter++) {
        const cJSON *value = json_get(arguments, parameter->name);
        bool absent = !value || cJSON_IsNull(value);
        if (absent && parameter->required)
            return error_set(err, ERROR_INVALID, "the argument \"%s\" is missing", parameter->name);
        if (!absent && !has_type(arguments, parameter))
            return error_set(err, ERROR_INVALID, "the argument \"%s\" must be of type %s", parameter->name,
                             type_in_words(parameter->type));
    }
    return true;
}

bool schema_parse_arguments(cJSON **arguments, const struct tool *tool, struct view text, struct error *err)
{
    if (!json_parse_object(arguments, view_trim(text).len > 0 ? text : VIEW("{}"), err))
        error_format_prefix(err, "the arguments are not a valid JSON object");
    else if (check_arguments(tool, *arguments, err))
        return true;
    AUTO_BUF struct buf usage = {0};
    for (const struct parameter *parameter = tool->parameters; parameter->name; parameter++)
        buf_format(&usage, "%s%s (%s%s)", usage.len > 0 ? ", " : "", parameter->name, type_in_words(parameter->type),
                   parameter->required ? "" : ", optional");
    return error_set(err, ERROR_INVALID, "%s. %s takes: %s", err->message, tool->name,
                     usage.len > 0 ? buf_string(&usage) : "no arguments");
}
