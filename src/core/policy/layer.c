#include "core/policy/layer.h"

#include "core/base/encoding.h"
#include "core/policy/compose.h"

#include <stdlib.h>
#include <string.h>

#define FIELD(member) offsetof(struct layer, member)

enum shape { SHAPE_OBJECT, SHAPE_LIST, SHAPE_STRING, SHAPE_BOOLEAN, SHAPE_NUMBER };

static const struct {
    const char *first_bytes;
    const char *description;
} shapes[] = {
    [SHAPE_OBJECT] = {"{", "an object"},          [SHAPE_LIST] = {"[", "a list of strings"},
    [SHAPE_STRING] = {"\"", "a string"},          [SHAPE_BOOLEAN] = {"tf", "true or false"},
    [SHAPE_NUMBER] = {"-0123456789", "a number"},
};

struct key {
    const char *parent; /* "" at the top */
    const char *name;
    enum shape shape;
    /* Gets a decoded string, each string of a list in turn, or the text of a number or boolean. */
    bool (*store)(void *field, const char *text, struct error *err);
    size_t field;
    size_t listed; /* a flag to set when the key is present, or 0 */
};

static bool store_version(void *field, const char *text, struct error *err)
{
    (void)field;
    return string_equal(text, "1") || string_equal(text, "1.0") ||
           error_set(err, ERROR_INVALID, "this Holdfast reads version 1, not %.40s; is an upgrade needed?", text);
}

static bool store_mode(void *field, const char *text, struct error *err)
{
    static const struct {
        const char *name;
        unsigned modes;
    } aliases[] = {
        {"chat", 1U << MODE_PLAN},
        {"cowork", 1U << MODE_ASK},
        {"code", 1U << MODE_REVIEW | 1U << MODE_AUTO},
        {"dvalin", 0},
    };
    unsigned *modes = field;
    for (size_t i = 0; i < COUNT_OF(aliases); i++) {
        if (string_equal(text, aliases[i].name)) {
            *modes |= aliases[i].modes;
            return true;
        }
    }
    int mode = name_index(mode_names, text);
    if (mode < 0)
        return error_set(err, ERROR_INVALID, "unknown mode \"%.100s\"; use plan, ask, review or auto", text);
    *modes |= 1U << mode;
    return true;
}

static bool store_network(void *field, const char *text, struct error *err)
{
    int network = name_index(network_names, text);
    if (network < 0)
        return error_set(err, ERROR_INVALID, "unknown value \"%.100s\"; use off, endpoint-only or on", text);
    *(enum network *)field = (enum network)network;
    return true;
}

static bool store_boolean(void *field, const char *text, struct error *err)
{
    (void)err;
    *(bool *)field = string_equal(text, "true");
    return true;
}

static bool store_tool(void *field, const char *text, struct error *err)
{
    const char *rest = text + strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-.*");
    if (!*text || *rest)
        return error_set(err, ERROR_INVALID, "\"%.100s\" is no tool name; use letters, digits, _, -, . and *", text);
    strings_add(field, text);
    return true;
}

static bool store_expression(void *field, const char *text, struct error *err)
{
    return expressions_add(field, text, err);
}

static bool add_glob(struct globs *globs, const char *text, bool anchored, struct error *err)
{
    AUTO_BUF struct buf pattern = {0};
    compose_path(&pattern, text);
    return globs_add(globs, buf_view(&pattern), anchored, err);
}

static bool store_glob(void *field, const char *text, struct error *err)
{
    return add_glob(field, text, false, err);
}

static bool store_anchored_glob(void *field, const char *text, struct error *err)
{
    return add_glob(field, text, true, err);
}

static const struct key keys[] = {
    {"", "$schema", SHAPE_STRING, NULL, 0, 0},
    {"", "version", SHAPE_NUMBER, store_version, 0, 0},
    {"", "modes", SHAPE_LIST, store_mode, FIELD(modes), FIELD(modes_listed)},
    {"", "tools", SHAPE_OBJECT, NULL, 0, 0},
    {"tools", "allow", SHAPE_LIST, store_tool, FIELD(tools_allow), FIELD(tools_listed)},
    {"tools", "deny", SHAPE_LIST, store_tool, FIELD(tools_deny), 0},
    {"", "commands", SHAPE_OBJECT, NULL, 0, 0},
    {"commands", "allow", SHAPE_LIST, store_expression, FIELD(commands_allow), FIELD(commands_listed)},
    {"commands", "deny", SHAPE_LIST, store_expression, FIELD(commands_deny), 0},
    {"commands", "defaultDeny", SHAPE_BOOLEAN, store_boolean, FIELD(commands_default_deny), 0},
    {"", "paths", SHAPE_OBJECT, NULL, 0, 0},
    {"paths", "allow", SHAPE_LIST, store_anchored_glob, FIELD(paths_allow), FIELD(paths_listed)},
    {"paths", "deny", SHAPE_LIST, store_glob, FIELD(paths_deny), 0},
    {"paths", "readOnly", SHAPE_LIST, store_glob, FIELD(paths_read_only), 0},
    {"", "network", SHAPE_STRING, store_network, FIELD(network), 0},
};

struct parser {
    struct layer *layer;
    struct view text;
    struct error *err;
};

static bool has_shape(struct view value, enum shape shape)
{
    return strchr(shapes[shape].first_bytes, value.data[0]) != NULL;
}

/* Puts the line of `value` and the key's name before the error. */
static bool fail_at(const struct parser *parser, const struct key *key, struct view value)
{
    return error_prefix(parser->err, "line %zu: %s%s%s", json_line_of(parser->text, value), key->parent,
                        *key->parent ? "." : "", key->name);
}

static bool fail_shape(const struct parser *parser, const struct key *key, struct view value)
{
    error_format(parser->err, ERROR_INVALID, "must be %s", shapes[key->shape].description);
    return fail_at(parser, key, value);
}

static bool store_value(const struct parser *parser, const struct key *key, struct view value)
{
    AUTO_BUF struct buf text = {0};
    if (!json_unquote(&text, value))
        buf_append(&text, value);
    return !key->store || key->store((char *)parser->layer + key->field, buf_string(&text), parser->err) ||
           fail_at(parser, key, value);
}

static bool store_list(const struct parser *parser, const struct key *key, struct view list)
{
    struct json_cursor cursor = json_cursor_of(list);
    struct view item;
    while (json_cursor_next(&cursor, NULL, &item))
        if (!(has_shape(item, SHAPE_STRING) ? store_value(parser, key, item) : fail_shape(parser, key, item)))
            return false;
    return true;
}

static const struct key *find_key(const struct parser *parser, const char *parent, struct view name)
{
    AUTO_BUF struct buf known = {0};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (!string_equal(keys[i].parent, parent))
            continue;
        if (json_raw_is(name, keys[i].name))
            return &keys[i];
        buf_format(&known, "%s%s", known.len ? ", " : "", keys[i].name);
    }
    error_format(parser->err, ERROR_INVALID, "line %zu: unknown key %.*s%s%s; the keys here are %s",
                 json_line_of(parser->text, name), VIEW_ARGS(view_slice(name, 0, 100)), *parent ? " in " : "", parent,
                 buf_string(&known));
    return NULL;
}

static bool parse_object(const struct parser *parser, const char *parent, struct view object)
{
    struct json_cursor cursor = json_cursor_of(object);
    struct view name;
    struct view value;
    bool parsed = true;
    while (parsed && json_cursor_next(&cursor, &name, &value)) {
        const struct key *key = find_key(parser, parent, name);
        if (!key)
            return false;
        if (!has_shape(value, key->shape))
            return fail_shape(parser, key, value);
        if (key->listed)
            *(bool *)((char *)parser->layer + key->listed) = true;
        if (key->shape == SHAPE_OBJECT)
            parsed = parse_object(parser, key->name, value);
        else
            parsed = key->shape == SHAPE_LIST ? store_list(parser, key, value) : store_value(parser, key, value);
    }
    return parsed;
}

bool layer_parse(struct layer *layer, const struct layer_source *source, struct error *err)
{
    AUTO_BUF struct buf base = {0};
    compose_path(&base, source->base ? source->base : "");
    *layer = (struct layer){
        .name = string_copy(source->name),
        .path = string_copy(source->path),
        .base = buf_take(&base),
        .digest = digest_of(source->bytes),
        .network = NETWORK_ON,
    };
    AUTO_BUF struct buf text = {0};
    if (!encoding_to_utf8(&text, source->bytes, err))
        return false;
    struct parser parser = {layer, buf_view(&text), err};
    struct view top = view_trim(parser.text);
    if (!top.len)
        return error_set(err, ERROR_INVALID, "line 1: the file is empty; write {} for a policy without limits");
    if (!json_validate(parser.text, err))
        return false;
    if (!has_shape(top, SHAPE_OBJECT))
        return error_set(err, ERROR_INVALID, "line %zu: a policy must be an object", json_line_of(parser.text, top));
    return parse_object(&parser, "", top);
}

void layer_free(struct layer *layer)
{
    free(layer->name);
    free(layer->path);
    free(layer->base);
    strings_free(&layer->tools_allow);
    strings_free(&layer->tools_deny);
    expressions_free(&layer->commands_allow);
    expressions_free(&layer->commands_deny);
    globs_free(&layer->paths_allow);
    globs_free(&layer->paths_deny);
    globs_free(&layer->paths_read_only);
}
