#include "core/store/policy/parse.h"

#include "core/base/encoding.h"
#include "core/base/json_raw.h"
#include "core/decide/policy/compose.h"
#include "core/decide/policy/layer.h"
#include "core/decide/policy/sink.h"
#include "core/store/policy/dvalin.h"
#include "core/store/policy/sinks.h"
#include "core/store/policy/values.h"

#include <stdlib.h>
#include <string.h>

#define FIELD(member) offsetof(struct layer, member)
#define SINK_FIELD(member) offsetof(struct policy_sink, member)

enum shape { SHAPE_OBJECT, SHAPE_LIST, SHAPE_SINKS, SHAPE_STRING, SHAPE_BOOLEAN, SHAPE_NUMBER };

static const struct {
    const char *first_bytes;
    const char *description;
} shapes[] = {
    [SHAPE_OBJECT] = {"{", "an object"},          [SHAPE_LIST] = {"[", "a list of strings"},
    [SHAPE_STRING] = {"\"", "a string"},          [SHAPE_BOOLEAN] = {"tf", "true or false"},
    [SHAPE_NUMBER] = {"-0123456789", "a number"}, [SHAPE_SINKS] = {"[", "a list of objects"},
};

struct key {
    const char *parent; /* "" at the top */
    const char *name;
    enum shape shape;
    value_store *store;
    size_t field;
    size_t listed; /* a flag to set when the key is present, or 0 */
};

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
    {"", "providers", SHAPE_OBJECT, NULL, 0, 0},
    {"providers", "allow", SHAPE_LIST, store_provider, FIELD(providers_allow), FIELD(providers_listed)},
    {"", "models", SHAPE_OBJECT, NULL, 0, 0},
    {"models", "allow", SHAPE_LIST, store_name, FIELD(models_allow), FIELD(models_listed)},
    {"", "hosts", SHAPE_OBJECT, NULL, 0, 0},
    {"hosts", "allow", SHAPE_LIST, store_host, FIELD(hosts_allow), FIELD(hosts_listed)},
    {"hosts", "deny", SHAPE_LIST, store_host, FIELD(hosts_deny), 0},
    {"", "mcp", SHAPE_OBJECT, NULL, 0, 0},
    {"mcp", "allow", SHAPE_LIST, store_name, FIELD(mcp_allow), FIELD(mcp_listed)},
    {"", "sandbox", SHAPE_OBJECT, NULL, 0, 0},
    {"sandbox", "atLeast", SHAPE_STRING, store_tier, FIELD(sandbox_at_least), 0},
    {"", "maxToolCalls", SHAPE_NUMBER, store_count, FIELD(limits[LIMIT_TOOL_CALLS]), 0},
    {"", "maxTokens", SHAPE_NUMBER, store_count, FIELD(limits[LIMIT_TOKENS]), 0},
    {"", "maxCostUsd", SHAPE_NUMBER, store_amount, FIELD(limits[LIMIT_COST_USD]), 0},
    {"", "unattended", SHAPE_OBJECT, NULL, 0, 0},
    {"unattended", "maxPermissionMode", SHAPE_STRING, store_permission_mode, FIELD(unattended_mode), 0},
    {"unattended", "maxIterations", SHAPE_NUMBER, store_count, FIELD(limits[LIMIT_ITERATIONS]), 0},
    {"unattended", "maxWallMinutes", SHAPE_NUMBER, store_amount, FIELD(limits[LIMIT_WALL_MINUTES]), 0},
    {"", "audit", SHAPE_OBJECT, NULL, 0, FIELD(audit_listed)},
    {"audit", "detail", SHAPE_STRING, store_detail, FIELD(audit_full), 0},
    {"audit", "sinks", SHAPE_SINKS, NULL, 0, 0},
    {"audit.sinks", "type", SHAPE_STRING, store_sink_type, SINK_FIELD(type), 0},
    {"audit.sinks", "url", SHAPE_STRING, store_string, SINK_FIELD(address), 0},
    {"audit.sinks", "header", SHAPE_STRING, store_string, SINK_FIELD(header), 0},
    {"audit.sinks", "headerVariable", SHAPE_STRING, store_string, SINK_FIELD(header_variable), 0},
    {"audit.sinks", "required", SHAPE_BOOLEAN, store_boolean, SINK_FIELD(required), 0},
};

struct parser {
    struct layer *layer;
    void *record; /* what the keys' fields lie in: the layer, or one of its sinks */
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

static bool is_named(const struct layer *layer, const char *name)
{
    const char *slash = strrchr(layer->path, '/');
    return string_equal(slash ? slash + 1 : layer->path, name);
}

/* In DvalinCode's file a pattern allows what it allowed there, and denies by that reading and by git's. */
static bool store_text(const struct parser *parser, const struct key *key, const char *text)
{
    void *field = (char *)parser->record + key->field;
    if (!string_equal(key->parent, "paths") || !is_named(parser->layer, "dvalin.policy.json"))
        return key->store(field, text, parser->err);
    AUTO_BUF struct buf theirs = {0};
    dvalin_translate(&theirs, text);
    bool both = !string_equal(key->name, "allow") && !string_equal(buf_string(&theirs), text);
    return key->store(field, buf_string(&theirs), parser->err) && (!both || key->store(field, text, parser->err));
}

static bool store_value(const struct parser *parser, const struct key *key, struct view value)
{
    AUTO_BUF struct buf text = {0};
    if (!json_unquote(&text, value))
        buf_append(&text, value);
    return !key->store || store_text(parser, key, buf_string(&text)) || fail_at(parser, key, value);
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

static bool parse_object(const struct parser *parser, const char *parent, struct view object);

static bool parse_sink(const struct parser *parser, const struct key *key, struct view item, struct policy_sink *sink)
{
    sink->layer = parser->layer->name;
    if (!parse_object(&(struct parser){parser->layer, sink, parser->text, parser->err}, "audit.sinks", item))
        return false;
    if (!json_raw_member(item, "type").len)
        error_format(parser->err, ERROR_INVALID, "a sink needs a type: syslog, journald or otlp");
    else if (policy_sink_settle(sink, parser->err))
        return true;
    return fail_at(parser, key, item);
}

static bool parse_sinks(const struct parser *parser, const struct key *key, struct view list)
{
    struct layer *layer = parser->layer;
    struct view item;
    for (struct json_cursor cursor = json_cursor_of(list); json_cursor_next(&cursor, NULL, &item);) {
        if (!has_shape(item, SHAPE_OBJECT))
            return fail_shape(parser, key, item);
        struct policy_sink *sink = ARRAY_PUSH(layer->sinks, layer->sink_count);
        bool parsed = parse_sink(parser, key, item, sink);
        char *texts[] = {sink->address, sink->header, sink->header_variable, sink->path, sink->url.target};
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            if (texts[i])
                strings_take(&layer->sink_texts, texts[i]);
        if (!parsed)
            return false;
    }
    return true;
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
        else if (key->shape == SHAPE_SINKS)
            parsed = parse_sinks(parser, key, value);
        else
            parsed = key->shape == SHAPE_LIST ? store_list(parser, key, value) : store_value(parser, key, value);
    }
    return parsed;
}

/* Free `layer` whatever the outcome. An error gives the line and the cause. */
static bool parse_layer(struct layer *layer, const struct layer_source *source, struct view content, struct error *err)
{
    AUTO_BUF struct buf base = {0};
    compose_path(&base, source->base ? source->base : "");
    *layer = (struct layer){
        .name = string_copy(source->name),
        .path = string_copy(source->path),
        .base = buf_take(&base),
        .digest = digest_of(source->bytes),
        .network = NETWORK_ON,
        .unattended_mode = MODE_AUTO,
    };
    buf_append(&layer->bytes, source->bytes);
    AUTO_BUF struct buf text = {0};
    if (!encoding_to_utf8(&text, content, err))
        return false;
    if (is_named(layer, ".dvalincodeignore"))
        return dvalin_add_ignored(&layer->paths_deny, buf_view(&text), err);
    struct parser parser = {layer, layer, buf_view(&text), err};
    struct view top = view_trim(parser.text);
    if (!top.len)
        return error_set(err, ERROR_INVALID, "line 1: the file is empty; write {} for a policy without limits");
    if (!json_validate(parser.text, err))
        return false;
    if (!has_shape(top, SHAPE_OBJECT))
        return error_set(err, ERROR_INVALID, "line %zu: a policy must be an object", json_line_of(parser.text, top));
    return parse_object(&parser, "", top);
}

bool policy_add_layer_as(struct policy *policy, const struct layer_source *source, struct view content,
                         struct error *err)
{
    struct layer layer;
    struct error cause = {0};
    if (!parse_layer(&layer, source, content, &cause)) {
        layer_free(&layer);
        return error_set(err, ERROR_DENIED, "invalid policy %s: %s", source->path, cause.message);
    }
    *ARRAY_PUSH(policy->layers, policy->count) = layer;
    return true;
}

bool policy_add_layer(struct policy *policy, const struct layer_source *source, struct error *err)
{
    return policy_add_layer_as(policy, source, source->bytes, err);
}

bool policy_layer_source(const struct policy *policy, size_t index, struct layer_source *source)
{
    if (index >= policy->count)
        return false;
    const struct layer *layer = &policy->layers[index];
    *source = (struct layer_source){layer->name, layer->path, layer->base, buf_view(&layer->bytes)};
    return true;
}
